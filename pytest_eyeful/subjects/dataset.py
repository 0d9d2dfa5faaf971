"""A dataset lists its subjects at once, and builds one only when its item runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Subject, Trial
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.subjects.halves import halves_of
from pytest_eyeful.text import count

ScorerFactory = Callable[[Subject, Trial, Context], object]


@dataclass(frozen=True)
class Entry:
    """A subject that is not built yet, and the way to score it."""

    id: str
    project: str
    build: Callable[[Context], Subject]
    scorer: ScorerFactory
    answers: tuple[Path, ...] = ()
    """Files and folders that would give its defects away."""
    caveats: tuple[str, ...] = ()
    without_checkout: Callable[[Context], Subject] | None = None
    """A quicker `build`, for reviewers that only replay findings."""
    place: str = ""
    """Where the user wrote it."""
    needs_docker: bool = False
    unpinned: tuple[str, ...] = ()
    """Hashes of the files that it came from, where they are not the published ones."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Such as {"language": "python"}. Reports give recall for each value."""
    files: tuple[str, ...] = ()
    """Where its defects are."""

    @staticmethod
    def ready(subject: Subject) -> Callable[[Context], Subject]:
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


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    rule: str
    """What records and reports call its way of scoring."""
    listing: Callable[[Sources], Iterable[Entry]] = field(repr=False)
    for_tuning: bool = False

    def entries(self, sources: Sources) -> list[Entry]:
        return list(self.listing(sources))

    def named(self, name: str) -> Self:
        """This dataset under another name, so that one run can score it in two ways."""
        return replace(self, name=name)

    def split(self, half: str) -> Self:
        """Give the half to tune on, "dev", or the half to report on, "test"."""
        is_dev = one_of("half", half, "dev", "test") == "dev"
        return replace(
            self,
            name=f"{self.name}-{half}",
            listing=lambda sources: _half(self.entries(sources), half),
            for_tuning=self.for_tuning or is_dev,
        )


def _half(entries: Sequence[Entry], half: str) -> list[Entry]:
    placed = halves_of({entry.id: (entry.project, entry.files) for entry in entries})
    if not (own := [entry for entry in entries if placed[entry.id] == half]):
        raise EyefulError(
            f"No subject falls in the {half} half, since there are too few projects or files to "
            "divide. Add subjects from others, or use the whole dataset."
        )
    if torn := list(placed.values()).count(None):
        caveat = f"Neither half holds the {count(torn, 'subject')} with defects in files of both."
        return [replace(entry, caveats=(*entry.caveats, caveat)) for entry in own]
    return own
