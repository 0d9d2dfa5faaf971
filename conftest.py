from pathlib import Path

import pytest
from syrupy.extensions.amber import AmberSnapshotExtension

pytest_plugins = ["pytester"]
pytest.register_assert_rewrite("kit")

ROOT = Path(__file__).parent


class MirroredSnapshots(AmberSnapshotExtension):
    """Mirrors the test tree under snapshots/. In one shared folder, an update deletes them all."""

    @classmethod
    def dirname(cls, *, test_location):
        return str(ROOT / "snapshots" / Path(test_location.filepath).parent.relative_to(ROOT))


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(MirroredSnapshots)
