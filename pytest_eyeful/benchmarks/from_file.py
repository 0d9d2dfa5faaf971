"""A user's own subjects, from JSON, JSON Lines or CSV."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from pytest_eyeful.errors import one_of
from pytest_eyeful.llm.secrets import without_credentials
from pytest_eyeful.model import Defect, HiddenTests, Span, Suite
from pytest_eyeful.repo.remotes import is_url
from pytest_eyeful.review.formats.place_fields import PLACE_FIELDS, read_place
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store.tables import Row, as_row, is_table, read_rows
from pytest_eyeful.subjects.commits import Commits, build
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.testruns.runners import RUNNERS
from pytest_eyeful.text import composed, count, one_line, repository_path, split_lines

T = TypeVar("T")
_Rows = tuple[Row, list[Row], list[Row]]
"""A subject, its defects and its false alarms."""

_SUBJECT = ("id", "project", "repo", "base", "head", "title", "body")
_DEFECT = ("path", "line", "end_line", "description", "category", "severity")
_FURTHER = (*PLACE_FIELDS, "also_at", "origin")
"""A near miss of one of these is taken for a field of the user's own."""
_FLAGS = ("optional", "false_alarm")
_COLUMNS = ("id", "repo", "base", "head", "description")
_UNCHECKED = "Edits mixed in as harmless break no test, but are unchecked."
_PRESUMED_CLEAN = (
    "Mined clean subjects are unchecked: no later fix touched their lines, but they may hold bugs."
)
_REMARKS = ("defects", "false_alarms")
_NESTED = (*_REMARKS, "tests", "hidden", "base_patch", "head_patch")
_NESTED_DEFECT = ("hidden", "fixed_by")


def from_file(path: str | os.PathLike[str], *, score: str = "judge") -> Dataset:
    """The subjects of a file, named after its stem. "tests" needs subjects with hidden tests."""
    rule = one_of("score", score, *RULES)
    return Dataset(Path(path).stem, rule, partial(_entries, Path(path), rule))


def read_subjects(path: Path) -> list[tuple[Row, Commits]]:
    rows = read_rows(path, _COLUMNS)
    subjects: dict[str, tuple[Row, Commits]] = {}
    for row, defects, false_alarms in _group(rows) if is_table(path) else map(_nested, rows):
        subject = _subject(row, defects, false_alarms, path.parent)
        if subject.id in subjects:
            raise row.error(f"the id {subject.id!r} is taken. Give each subject its own")
        subjects[subject.id] = row, subject
    return list(subjects.values())


def _entries(path: Path, rule: str, sources: Sources) -> Iterator[Entry]:
    path = sources.locate(path)
    subjects, unread = read_subjects(path), _unread(path)
    for row, subject in subjects:
        if rule != "tests":  # so that no test has to run
            subject = replace(subject, defect_tests=())
        elif not subject.hidden:
            subject = replace(subject, defects=tuple(_testable(row, subject)))
        # The repository's later commits hold the fix.
        local = repository_path(subject.repo)
        answers = (path,) if is_url(local) else (path, Path(local))
        caveats = [_UNCHECKED] if subject.hidden and subject.hidden.harmless else []
        if row.fields.get("unchecked") is True:
            caveats.append(_PRESUMED_CLEAN)
        yield Entry(
            subject.id,
            subject.project,
            partial(build, subject),
            RULES[rule],
            answers,
            (*caveats, *unread),
            Entry.ready(subject.bare) if rule == "judge" else None,
            row.place,
            needs_docker=bool(subject.tests and subject.tests.image),
            files=tuple(defect.path for defect in subject.defects if defect.path),
        )


def _testable(row: Row, subject: Commits) -> Iterator[Defect]:
    """Leave out of recall each mined defect whose tests not even its real fix can pass."""
    for n, (defect, tests) in enumerate(zip_longest(subject.defects, subject.defect_tests)):
        if defect.counted and not tests:
            written = row.fields.get("defects")
            if not (isinstance(written, list) and "fixed_by" in written[n]):
                raise row.error('score="tests" needs `hidden`. Add it, or score by judge')
            defect = replace(defect, counted=False)
        yield defect


def _nested(row: Row) -> _Rows:
    row.refuse_newer_format()
    row.refuse_misspellings(_SUBJECT + _NESTED)
    if "defects" not in row.fields:
        raise row.error('`defects` is missing. For a clean subject, write "defects": []')
    for defect in row.children("defects"):
        if defect.flag("false_alarm"):
            raise defect.error("this is a false alarm. Move it to the subject's `false_alarms`")
    return row, row.children("defects"), row.children("false_alarms")


def _group(rows: list[Row]) -> list[_Rows]:
    """Rows with one id are one subject. Its own columns may be left empty after the first."""
    rows[0].refuse_misspellings(_SUBJECT + _DEFECT + _FLAGS, _FURTHER)
    groups: dict[str, _Rows] = {}
    for row in rows:
        first, defects, false_alarms = groups.setdefault(row.need("id"), (row, [], []))
        for name in _SUBJECT:
            if row.text(name) not in (None, first.text(name)):
                raise row.error(f"`{name}` differs from this id's first row. Make them the same")
        # A spreadsheet's column of tick boxes says FALSE on a clean subject's row too.
        if any(row.text(name) for name in (*_DEFECT, *PLACE_FIELDS)):
            (false_alarms if row.flag("false_alarm") else defects).append(row)
    return list(groups.values())


def _subject(row: Row, defect_rows: list[Row], alarm_rows: list[Row], folder: Path) -> Commits:
    repo = row.need("repo")
    if not is_url(repo):
        repo = str((folder / os.path.expanduser(repo.replace("\\", "/"))).resolve())
    defects = tuple(map(read_defect, defect_rows))
    if doubles := len(defects) - len(set(defects)):
        raise row.error(f"this subject lists {count(doubles, 'defect')} twice. Remove the copy")
    tests = _part(row, "tests", Suite)
    if tests and tests.one and "{test}" not in tests.one:
        raise row.error("`tests.one` must hold {test}, where the test's name goes")
    if tests and tests.log not in RUNNERS:
        raise row.error(f"`tests.log` must be one of {', '.join(RUNNERS)}")
    if tests and tests.node_modules:
        tests = replace(tests, node_modules=str((folder / tests.node_modules).resolve()))
    defect_tests = tuple(map(_own_tests, defect_rows))
    return Commits(
        id=row.need("id"),
        project=row.text("project") or Path(without_credentials(repo)).name.removesuffix(".git"),
        repo=repo,
        base=row.need("base"),
        head=row.need("head"),
        title=row.text("title") or "",
        defects=defects,
        tests=tests,
        hidden=_part(row, "hidden", HiddenTests),
        base_patch=_part(row, "base_patch", str) or "",
        head_patch=_part(row, "head_patch", str) or "",
        defect_tests=defect_tests if any(defect_tests) else (),
        body=row.text("body") or "",
        false_alarms=tuple(map(read_defect, alarm_rows)),
    )


def read_defect(row: Row) -> Defect:
    row.refuse_misspellings(_DEFECT + _FLAGS, _FURTHER)
    return Defect(
        row.need("description"),
        *_place(row),
        row.text("category"),
        row.text("severity"),
        counted=not row.flag("optional"),
        also_at=tuple(_other_places(row)),
        origin=row.text("origin"),
    )


def _other_places(defect: Row) -> Iterator[Span]:
    """They are objects, or text such as "cart.py:4-6", with semicolons between those of a cell."""
    written = defect.fields.get("also_at") or []
    if not isinstance(written, list):
        written = written.strip("; ").split(";") if isinstance(written, str) else [written]
    for each in written:
        row = as_row(f"{defect.place}, also_at", {"path": each} if isinstance(each, str) else each)
        path, line, end_line = _place(row)
        if not (path and line):
            raise row.error("each place needs a path and a line, as in cart.py:41")
        yield Span(path, line, end_line or line)


def _place(row: Row) -> tuple[str | None, int | None, int | None]:
    place = read_place(row.fields)
    if place.problem:
        raise row.error(place.problem)
    if place.on_old_side:
        raise row.error("this defect has lines of the old side. Give those of head")
    path, line, end_line = split_lines(composed(place.path or ""))
    if re.match(r"/|\.\./|[A-Za-z]:/", path):
        raise row.error(f"write {one_line(path, 80)!r} from the repository's root")
    if place.line:
        line, end_line = place.line, place.end_line
    return path or None, line, end_line


def _own_tests(defect: Row) -> HiddenTests | None:
    """A table's cell cannot hold them, so a column of that name is the user's own."""
    is_nested = isinstance(defect.fields.get("hidden"), dict)
    return _part(defect, "hidden", HiddenTests) if is_nested else None


def _unread(path: Path) -> list[str]:
    """Fields of the user's own are welcome, and are named in case one was meant for us."""
    rows = read_rows(path, _COLUMNS)
    known = {*_DEFECT, *_FLAGS, *_FURTHER, *(_SUBJECT if is_table(path) else _NESTED_DEFECT)}
    if not is_table(path):
        rows = [each for row in rows for kind in _REMARKS for each in row.children(kind)]
    filled = {name for row in rows for name, value in row.fields.items() if value != ""}
    if not (names := sorted(filled - known)):
        return []
    listed = one_line(", ".join(f"`{name}`" for name in names))
    return [f"{path.name} gives its defects fields that are not read: {listed}."]


def _part(row: Row, name: str, kind: type[T]) -> T | None:
    try:
        value = row.fields.get(name)
        return msgspec.convert(value, kind) if value else None
    except msgspec.ValidationError as error:
        raise row.error(f"`{name}` is not as documented: {error}") from None
