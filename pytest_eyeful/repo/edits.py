"""Reads a change's head, and turns search-and-replace edits of it into a patch."""

import difflib
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Change
from pytest_eyeful.repo import git
from pytest_eyeful.text import repository_path, well_formed


class Edit(Struct, frozen=True):
    """Replaces the first occurrence of `old`. An empty `old` creates the file."""

    path: str
    old: str
    new: str


class Suggestion(Struct, frozen=True, order=True):
    """Replaces a range whose end is exclusive. Columns count bytes from 1; 0 means whole lines."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str
    encoding: str = ""
    """If it is named, columns count its code units instead."""


def text_at_head(change: Change, path: str) -> str | None:
    """Through git, which follows no link and no `..` out of the checkout."""
    return ask_git(change, "cat-file", "blob", f"{change.head}:{repository_path(path)}")


def ask_git(change: Change, *arguments: str) -> str | None:
    """None where git has no answer to arguments that a model wrote."""
    if not change.checkout:
        return None
    try:
        return git.run(change.checkout, *arguments).decode(errors="replace")
    except (git.GitError, ValueError, OSError):  # the last two: a NUL in one, or its length
        return None


def to_patch(change: Change, edits: Iterable[Edit]) -> str:
    before: dict[str, str | None] = {}
    after: dict[str, str] = {}
    for edit in edits:
        path = repository_path(edit.path)
        if path not in before:
            before[path] = text_at_head(change, path)
        text = after.get(path, before[path])
        if not edit.old and not text:
            after[path] = edit.new
        elif edit.old and text and edit.old in text:
            after[path] = text.replace(edit.old, edit.new, 1)
        else:
            problem = "does not hold the text to replace" if edit.old else "exists already"
            raise Unreadable(f"{path} {problem}")
    return well_formed("".join(line for p in after for line in _diff(p, before[p], after[p])))


def usable_patch(change: Change, edits: Iterable[Edit]) -> str | None:
    """None where the edits change nothing, or do not fit head."""
    try:
        return to_patch(change, edits) or None
    except Unreadable:
        return None


def suggested_patch(path: str, old: bytes, suggestions: Iterable[Suggestion]) -> str | None:
    """None where the first does not fit. One that overlaps an earlier one is an alternative."""
    starts = [0, *(found.end() for found in re.finditer(b"\n", old)), len(old)]
    edits: list[tuple[int, int, str]] = []
    for each in suggestions:
        if not 0 < each.line <= each.end_line < len(starts):
            return None
        start, end, text = starts[each.line - 1], starts[each.end_line], each.text
        if each.column or each.end_column:
            start = _offset(old, start, each.column, each.encoding)
            end = _offset(old, starts[each.end_line - 1], each.end_column, each.encoding)
        elif text and not text.endswith("\n"):
            text += "\r\n" if old[start:end].endswith(b"\r\n") else "\n"
        if not start <= end <= starts[each.end_line]:
            return None
        if all(end <= first or last <= start for first, last, _ in edits):
            edits.append((start, end, text))
    new = old
    for start, end, text in sorted(edits, reverse=True):
        new = new[:start] + well_formed(text).encode() + new[end:]
    try:
        return "".join(_diff(path, old.decode(), new.decode())) or None
    except UnicodeDecodeError:
        return None


def _offset(content: bytes, line_start: int, column: int, encoding: str) -> int:
    units = max(column - 1, 0)
    if not encoding:
        return line_start + units
    text = content[line_start : line_start + 4 * units].decode(errors="ignore")
    before = text.encode(encoding)[: units * len(" ".encode(encoding))]
    return line_start + len(before.decode(encoding, "ignore").encode())


def _diff(path: str, old: str | None, new: str) -> Iterator[str]:
    sides = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old or "", new))
    names = ("/dev/null" if old is None else f"a/{path}\t", f"b/{path}\t")
    for line in difflib.unified_diff(next(sides), next(sides), *names):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
