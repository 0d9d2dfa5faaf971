"""The suite's facts. Subjects are made from line ranges of archives, so no source is shipped."""

from typing import Literal

import msgspec
from msgspec import Struct

from pytest_eyeful.model import Span
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS

PATH = SHIPPED_ANSWERS / "bugs.json"

Language = Literal["python", "javascript"]
SubjectKind = Literal["as-new", "regression", "clean"]


class Excerpt(Struct, frozen=True):
    """Lines of a file of one release. They count from 1, and include the last."""

    version: str
    path: str
    line: int
    end_line: int


class Splice(Struct, frozen=True, omit_defaults=True):
    """Replaces lines of head. Where `end_line` is before `line`, it inserts."""

    path: str
    line: int
    end_line: int
    text: tuple[Excerpt, ...] = ()


class Shown(Struct, frozen=True):
    """A function of head that the change adds or edits."""

    name: str
    path: str
    line: int
    end_line: int
    undo: Splice
    """Gives the function as the base has it."""


class Bug(Struct, frozen=True, omit_defaults=True):
    function: int
    """An index into the subject's `functions`."""
    description: str
    fixed_in: str | None = None
    """It is None where a model found the bug."""
    optional: bool = False
    name: str = ""
    """It is the same in every subject of the project that has this bug."""
    places: tuple[Span, ...] = ()
    category: str | None = None
    severity: str | None = None


class Recipe(Struct, frozen=True, omit_defaults=True, kw_only=True):
    id: str
    project: str
    language: Language
    kind: SubjectKind
    title: str
    head: str
    fixed_in: str
    """The release that fixed the first bug. For a clean twin, that is its head."""
    fixed_on: str | None
    """The day of that release, where its registry gives one."""
    archives: dict[str, str]
    """The SHA-256 of each release that is used."""
    functions: tuple[Shown, ...]
    bugs: tuple[Bug, ...] = ()
    """Unless it is clean, the first is the one that its tests show."""
    fix: tuple[Splice, ...] = ()
    tests: tuple[str, ...] = ()
    """Arguments for the test command, which runs the tests of `fixed_in`."""
    fail_to_pass: tuple[str, ...] = ()
    twin_of: str | None = None
    dense: bool = False

    @property
    def faulty(self) -> Shown:
        return self.functions[self.bugs[0].function]

    @property
    def reproduced(self) -> list[Bug]:
        """Give the bugs that count because a reproduction of ours, of the same name, fails."""
        return [bug for bug in self.bugs[self.kind != "clean" :] if not bug.optional]

    def holding(self, bug: Bug) -> list[Shown]:
        """Give the functions in which `bug` has a place."""
        return [
            each
            for number, each in enumerate(self.functions)
            if number == bug.function
            or any(p.path == each.path and each.line <= p.line <= each.end_line for p in bug.places)
        ]


class Manifest(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    labelling: str
    requirements: dict[Language, tuple[str, ...]]
    """What the projects' tests import."""
    subjects: tuple[Recipe, ...]


def load() -> Manifest:
    return msgspec.json.decode(PATH.read_bytes(), type=Manifest)
