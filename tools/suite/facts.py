"""The committed files in data/, from which the manifest is made."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from pytest_eyeful.benchmarks.bugs.manifest import Language
from pytest_eyeful.errors import EyefulError

DATA = Path(__file__).parent / "data"
REPRODUCTIONS = Path(__file__).parent / "reproductions"
T = TypeVar("T")
Category = Literal[
    "arithmetic",
    "boundary",
    "error handling",
    "input type",
    "logic",
    "resources",
    "security",
    "state",
    "text",
]


class _Row(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Listing(_Row, frozen=True):
    language: Language
    source: tuple[str, ...]
    """The files and folders that hold its code."""


class Settings(_Row, frozen=True):
    requirements: dict[Language, tuple[str, ...]]
    projects: dict[str, Listing]


class Release(_Row, frozen=True):
    project: str
    version: str
    sha256: str
    date: str | None
    mined: bool = False
    """Whether it was searched for fixes to the release before it."""


class Edit(_Row, frozen=True):
    """A function, as one release has it."""

    project: str
    version: str
    path: str
    function: str

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.project, self.version, self.path, self.function


class Fix(Edit, frozen=True):
    """An edit that alone makes some of its release's tests pass on the release before."""

    test_file: str
    tests: tuple[str, ...]
    """Their names, without a file, class or parameters."""
    worked_in: str | None = None
    """An older release whose text of the function passes those tests too."""


class Label(Edit, frozen=True):
    """What a reader made of an edit."""

    verdict: Literal["bug", "duplicate", "other"]
    bugs: tuple[str, ...] = ()
    """What went wrong before it. The first is the one that its tests show."""
    test: str = ""
    """Where only some of its tests show that bug, a part of their names."""
    since: str | None = None
    """The first release that has these bugs, where older ones are known not to."""


class Pooled(Edit, frozen=True):
    """A bug that a reviewer found and a run of the code confirmed."""

    description: str


class Mention(_Row, frozen=True):
    """One description of a bug, from `labels.jsonl` or `optional.jsonl`."""

    version: str
    path: str
    function: str
    description: str
    lines: tuple[tuple[int, int], ...]
    """The ranges that are at fault, in that release."""


class Reading(_Row, frozen=True):
    """What a second reader made of all the descriptions that have one cause."""

    project: str
    name: str
    category: Category
    severity: Literal["high", "medium", "low"]
    entries: tuple[Mention, ...]
    optional: str = ""
    """Why it should not count."""


class Rejection(Edit, frozen=True):
    """A fix that could not be proved, and is not tried again."""

    reason: str


def settings() -> Settings:
    return msgspec.convert(tomllib.loads((DATA / "projects.toml").read_text()), Settings)


def reproductions() -> dict[str, str]:
    """Give each project's file of tests."""
    files = sorted(file for file in REPRODUCTIONS.iterdir() if file.suffix in (".py", ".js"))
    return {file.stem: file.read_text("utf-8") for file in files}


def read(name: str, kind: type[T]) -> list[T]:
    path = DATA / f"{name}.jsonl"
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), start=1):
        try:
            if line.strip():
                rows.append(msgspec.json.decode(line, type=kind))
        except msgspec.DecodeError as error:
            raise EyefulError(f"{path}, line {number}: {error}.") from None
    return rows


def write(name: str, rows: Iterable[object]) -> None:
    (DATA / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
