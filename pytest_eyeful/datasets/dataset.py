"""A dataset lists its subjects at once, and builds one only when its item runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Subject
from pytest_eyeful.workbench import Workbench
from pytest_eyeful.workbench.downloads import Downloads
from pytest_eyeful.workbench.remotes import is_pinned


@dataclass(frozen=True)
class Entry:
    id: str
    project: str
    build: Callable[[Workbench], Subject]
    answers: tuple[Path, ...] = ()
    """Files and folders that would give its defects away."""
    caveats: tuple[str, ...] = ()
    bare: Callable[[Workbench], Subject] | None = None
    """Gives the subject without a checkout, which is enough for replayed findings."""
    place: str = ""
    """Where the user wrote it."""
    needs_docker: bool = False
    scoring: Mapping[str, Any] = field(default_factory=dict)
    """What its scorer must be told."""

    @staticmethod
    def ready(subject: Subject) -> Callable[[Workbench], Subject]:
        return lambda _: subject


@dataclass(frozen=True)
class Sources:
    """Where a dataset gets its files."""

    downloads: Downloads
    folders: tuple[Path, ...]
    """Those that a relative path may start from."""

    def locate(self, path: Path) -> Path:
        candidates = [folder / path.expanduser() for folder in self.folders]
        return next((each for each in candidates if each.exists()), candidates[0]).resolve()

    def revision_folder(self, revision: str) -> Path | None:
        """The checkout that a benchmark's `revision` names, or None where it names a commit."""
        if is_pinned(revision):
            return None
        if not (folder := self.locate(Path(revision))).is_dir():
            raise EyefulError(f"revision={revision!r} is no commit of 40 digits, and no folder.")
        return folder


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    rule: str
    """The name of its scorer."""
    entries: Callable[[Sources], Sequence[Entry]] = field(repr=False)
    for_tuning: bool = False

    def named(self, name: str) -> Self:
        """This dataset under another name, so that one run can score it in two ways."""
        return replace(self, name=name)
