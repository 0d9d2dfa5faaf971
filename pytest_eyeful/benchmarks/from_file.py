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
from pytest_eyeful.model import Change, Defect, HiddenTests, Subject, Suite
from pytest_eyeful.repo.remotes import is_url
from pytest_eyeful.review.formats.place_fields import PLACE_FIELDS, read_place
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store.tables import Row, is_table, read_rows
from pytest_eyeful.subjects.commits import Commits, build
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.testruns.runners import RUNNERS
from pytest_eyeful.text import composed, count, one_line, split_lines

T = TypeVar("T")

_SUBJECT = ("id", "project", "repo", "base", "head", "title")
_DEFECT = ("path", "line", "end_line", "description", "category", "severity", "optional")
_COLUMNS = ("id", "repo", "base", "head", "description")
_UNCHECKED = "Edits mixed in as harmless break no test, but are unchecked."
_PRESUMED_CLEAN = (
    "Mined clean subjects are unchecked: no later fix touched their lines, but they may hold bugs."
)
_NESTED = ("defects", "tests", "hidden", "base_patch", "head_patch")
_NESTED_DEFECT = ("hidden", "fixed_by")


def from_file(path: str | os.PathLike[str], *, score: str = "judge") -> Dataset:
    """The subjects of a file, named after its stem. "tests" needs subjects with hidden tests."""
    rule = one_of("score", score, *RULES)
    return Dataset(Path(path).stem, rule, partial(_entries, Path(path), rule))


def read_subjects(path: Path) -> list[tuple[Row, Commits]]:
    rows = read_rows(path, _COLUMNS)
    subjects: dict[str, tuple[Row, Commits]] = {}
    for row, defects in _group(rows) if is_table(path) else map(_nested, rows):
        subject = _subject(row, defects, path.parent)
        if subject.id in subjects:
            raise row.error(f"the id {subject.id!r} is taken. Give each subject its own")
        subjects[subject.id] = row, subject
    return list(subjects.values())


def _entries(path: Path, rule: str, sources: Sources) -> list[Entry]:
    path = sources.locate(path)
    subjects, unread = read_subjects(path), _unread(path)
    entries = []
    for row, subject in subjects:
        if rule != "tests":  # so that no test has to run
            subject = replace(subject, defect_tests=())
        elif not subject.hidden:
            subject = replace(subject, defects=tuple(_testable(row, subject)))
        # The repository's later commits hold the fix.
        local = subject.repo.removeprefix("file://")
        answers = (path,) if is_url(local) else (path, Path(local))
        caveats = [_UNCHECKED] if subject.hidden and subject.hidden.harmless else []
        if row.fields.get("unchecked") is True:
            caveats.append(_PRESUMED_CLEAN)
        bare = Subject(subject.id, subject.project, Change("", subject.title), subject.defects)
        entries.append(
            Entry(
                subject.id,
                subject.project,
                partial(build, subject),
                RULES[rule],
                answers,
                (*caveats, *unread),
                Entry.ready(bare) if rule == "judge" else None,
                row.place,
                needs_docker=bool(subject.tests and subject.tests.image),
                files=tuple(defect.path for defect in subject.defects if defect.path),
            )
        )
    return entries


def _testable(row: Row, subject: Commits) -> Iterator[Defect]:
    """Leave out of recall each mined defect whose tests not even its real fix can pass."""
    for n, (defect, tests) in enumerate(zip_longest(subject.defects, subject.defect_tests)):
        if defect.counted and not tests:
            written = row.fields.get("defects")
            if not (isinstance(written, list) and "fixed_by" in written[n]):
                raise row.error('score="tests" needs `hidden`. Add it, or score by judge')
            defect = replace(defect, counted=False)
        yield defect


def _nested(row: Row) -> tuple[Row, list[Row]]:
    row.refuse_newer_format()
    row.refuse_misspellings(_SUBJECT + _NESTED)
    if "defects" not in row.fields:
        raise row.error('`defects` is missing. For a clean subject, write "defects": []')
    return row, row.children("defects")


def _group(rows: list[Row]) -> list[tuple[Row, list[Row]]]:
    """Rows with one id are one subject. Its own columns may be left empty after the first."""
    rows[0].refuse_misspellings(_SUBJECT + _DEFECT, PLACE_FIELDS)
    groups: dict[str, tuple[Row, list[Row]]] = {}
    for row in rows:
        first, defects = groups.setdefault(row.need("id"), (row, []))
        for name in _SUBJECT:
            if row.text(name) not in (None, first.text(name)):
                raise row.error(f"`{name}` differs from this id's first row. Make them the same")
        # A spreadsheet's column of tick boxes says FALSE on a clean subject's row too.
        if any(row.text(name) for name in (*_DEFECT, *PLACE_FIELDS) if name != "optional"):
            defects.append(row)
    return list(groups.values())


def _subject(row: Row, defect_rows: list[Row], folder: Path) -> Commits:
    repo = row.need("repo")
    if not is_url(repo):
        repo = str((folder / os.path.expanduser(repo.replace("\\", "/"))).resolve())
    defects = tuple(map(_defect, defect_rows))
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
    )


def _defect(row: Row) -> Defect:
    row.refuse_misspellings(_DEFECT, PLACE_FIELDS)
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
    return Defect(
        row.need("description"),
        path or None,
        line,
        end_line,
        row.text("category"),
        row.text("severity"),
        counted=not row.flag("optional"),
    )


def _own_tests(defect: Row) -> HiddenTests | None:
    """A table's cell cannot hold them, so a column of that name is the user's own."""
    is_nested = isinstance(defect.fields.get("hidden"), dict)
    return _part(defect, "hidden", HiddenTests) if is_nested else None


def _unread(path: Path) -> list[str]:
    """Fields of the user's own are welcome, and are named in case one was meant for us."""
    rows = read_rows(path, _COLUMNS)
    known = {*_DEFECT, *PLACE_FIELDS, *(_SUBJECT if is_table(path) else _NESTED_DEFECT)}
    defects = rows if is_table(path) else [each for row in rows for each in row.children("defects")]
    filled = {name for row in defects for name, value in row.fields.items() if value != ""}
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
