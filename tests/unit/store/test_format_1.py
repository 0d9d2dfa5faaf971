import json

from kit import ROOT
from kit.projects import cli

from pytest_eyeful.model import Review
from pytest_eyeful.store import records
from pytest_eyeful.store.cache import Cache


def test_files_of_format_1_open_whole(tmp_path):
    """Never change what is in format-1/: later releases promise to read it."""
    folder = ROOT / "tests/format-1"
    for name in ("records.jsonl", "baseline.jsonl"):
        records.write(tmp_path / name, records.read(folder / name))
        written, stored = (
            list(map(json.loads, (each / name).read_text().splitlines()))
            for each in (tmp_path, folder)
        )
        assert written == stored
        assert cli("report", folder / name, "--out", tmp_path / "report").returncode == 0
    (tmp_path / "reviews").mkdir()
    (tmp_path / "reviews/key.json").write_bytes((folder / "review.json").read_bytes())
    review = Cache(tmp_path).get("reviews", "key", Review)
    assert review.output == json.loads((folder / "review.json").read_text())["value"]["output"]
