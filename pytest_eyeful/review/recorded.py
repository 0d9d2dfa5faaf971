"""A reviewer whose reviews are already saved, as findings or as text."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Unreadable, one_of
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Finding, Identity, Review
from pytest_eyeful.review.formats.items import FIELDS, to_finding
from pytest_eyeful.review.formats.place_fields import PLACE_FIELDS
from pytest_eyeful.review.prose import reader as prose
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.store.files import digest, file_digest
from pytest_eyeful.store.tables import Row, is_table, read_json, read_rows, read_text
from pytest_eyeful.text import composed, count, one_line, subject_id

_TEXT_FILE = re.compile(r"(?i)(.+?)(?:\.run([1-9][0-9]{0,4}))?\.(?:md|markdown|txt|html)")


def recorded(
    name: str, path: str | os.PathLike[str], *, format: str = "json", deterministic: bool = False
) -> Reviewer:
    """Replay saved findings, or reviews in prose. docs/reviewers.md has the formats."""
    kind = _RecordedProse if one_of("format", format, "json", "prose") == "prose" else _Recorded
    return kind(name, Path(path), deterministic)


class _Recorded(Reviewer):
    needs_checkout = False

    def __init__(self, name: str, path: Path, deterministic: bool) -> None:
        super().__init__(name, deterministic)
        self._path = path

    def answers(self, root: Path) -> tuple[Path, ...]:
        return (root / self._path.expanduser(),)

    def identity(self, context: Context) -> Identity:
        [path] = self.answers(context.root)
        caveat = _unknown_subjects(read_reviews, path, self.name, context.subjects)
        return Identity(self.name, file_digest(path)[:32], caveat=caveat)

    def attempt(self, request: Request, number: int) -> Attempt:
        [path], trial = self.answers(request.context.root), request.trial
        findings = read_reviews(path, self.name).get((trial.subject, trial.run))
        if findings is None:
            failure = (
                f"has no run {trial.run} of {trial.subject} in {path.name}. "
                "If it found nothing there, list the subject with no findings"
            )
            return Attempt(Review(failure=failure))
        return Attempt(Review(tuple(findings)))


class _RecordedProse(_Recorded):
    writes_prose = True

    def identity(self, context: Context) -> Identity:
        [path] = self.answers(context.root)
        caveat = _unknown_subjects(_read_texts, path, self.name, context.subjects)
        return Identity(self.name, _digest_of_texts(path, self.name), caveat=caveat)

    def attempt(self, request: Request, number: int) -> Attempt:
        [path], trial = self.answers(request.context.root), request.trial
        if (text := _read_texts(path, self.name).get((trial.subject, trial.run))) is None:
            failure = f"has no run {trial.run} of {trial.subject} in {path.name}"
            return Attempt(Review(failure=failure))
        return Attempt(Review(output=text))

    def parse(self, review: Review, request: Request) -> Review:
        return prose.read(review, request)


@functools.cache
def _digest_of_texts(path: Path, tool: str) -> str:
    return digest(sorted(_read_texts(path, tool).items()))


@functools.cache
def _read_texts(path: Path, tool: str) -> dict[tuple[str, int], str]:
    """Read each review's text. The files or rows of one review are joined, in their order."""
    saved = _texts_in_folder(path) if path.is_dir() else _texts_in_rows(path, tool)
    if not (reviews := grouped(saved, lambda part: part[0])):
        raise EyefulError(f"{path} holds no review. Save each as SUBJECT.md, .txt or .html.")
    return {key: "\n\n".join(text for _, text in parts) for key, parts in reviews.items()}


def _texts_in_folder(folder: Path) -> Iterator[tuple[tuple[str, int], str]]:
    for file in sorted(folder.rglob("[!.]*")):
        named = _TEXT_FILE.fullmatch(composed(file.relative_to(folder).as_posix()))
        if named and not file.is_dir():
            yield (named[1], int(named[2] or 1)), read_text(file)


def _texts_in_rows(path: Path, tool: str) -> Iterator[tuple[tuple[str, int], str]]:
    if _TEXT_FILE.fullmatch(path.name):
        raise EyefulError(f"{path} is one review. Name it after its subject, and pass its folder.")
    for key, row in _own_rows(path, tool, read_rows(path, ("subject", "text"))):
        row.refuse_misspellings(("subject", "run", "text"), PLACE_FIELDS)
        if "text" not in row.fields:
            raise row.error("`text` is missing. Put the review there")
        # An inline comment's place is in columns of its own, and the model reads only the text.
        named = (name for name in sorted(PLACE_FIELDS & row.fields.keys()) if row.text(name))
        place = (f"{name}: {row.text(name)}" for name in named)
        yield key, "\n".join([*place, row.text("text") or ""])


def _own_rows(path: Path, tool: str, rows: list[Row]) -> Iterator[tuple[tuple[str, int], Row]]:
    """Yield the rows that are not another tool's, each with its subject and its run."""
    if not (own := [row for row in rows if row.text("tool") in (None, tool)]):
        raise EyefulError(f"No row of {path} has the tool {tool!r}. Name the reviewer after one.")
    for row in own:
        run = (row.text("run") or "1").removesuffix(".0")
        if not run.isascii() or not run.isdigit() or not 0 < len(run.lstrip("0")) < 6:
            raise row.error(f"`run` must be a number from 1, not {run[:20]!r}")
        yield (subject_id(row.need("subject")), int(run)), row


@functools.cache
def read_reviews(path: Path, tool: str) -> dict[tuple[str, int], list[Finding]]:
    reviews: dict[tuple[str, int], list[Finding]] = {}
    if path.is_dir():
        raise EyefulError(f'{path} is a folder. For reviews saved as text, pass format="prose".')
    rows = _by_subject(path, tool) or read_rows(path, ("subject", "message"))
    for row in rows:
        row.refuse_misspellings(("subject", "run", "findings", *FIELDS), PLACE_FIELDS)
    for key, row in _own_rows(path, tool, rows):
        findings = reviews.setdefault(key, [])
        if "findings" not in row.fields and "message" not in row.fields:
            raise row.error('`findings` is missing. For none, write "findings": []')
        if "findings" in row.fields:
            findings += map(_finding, row.children("findings"))
        elif any(row.fields.get(name) for name in (*FIELDS, *PLACE_FIELDS, "body", "description")):
            findings.append(_finding(row))
    return reviews


@functools.cache
def _unknown_subjects(
    read: Callable[[Path, str], Iterable[tuple[str, int]]],
    path: Path,
    tool: str,
    known: frozenset[str],
) -> str | None:
    """Tell of a mistyped id, which would otherwise lose its findings without a word."""
    if not (unknown := sorted({subject for subject, _ in read(path, tool)} - known)):
        return None
    return (
        f"{path.name} has findings for {count(len(unknown), 'subject')} that no dataset of this "
        f"run holds, such as {one_line(unknown[0], 60)!r}. They were not scored."
    )


def _finding(row: Row) -> Finding:
    try:
        return to_finding({"message": row.fields.get("text"), **row.fields})
    except Unreadable as error:
        raise row.error(f"this finding is malformed: {error}") from None


def _by_subject(path: Path, tool: str) -> list[Row]:
    """Rows from Code Review Bench's candidates.json: {url: {tool: [{"text": ...}]}}."""
    try:
        document: Any = None if is_table(path) else read_json(path)
    except EyefulError:
        return []
    if not isinstance(document, dict) or not all(isinstance(v, dict) for v in document.values()):
        return []
    rows = [
        Row(f"{path}, {url}", {"subject": url, "findings": tools[tool]})
        for url, tools in document.items()
        if tool in tools
    ]
    if not rows:
        tools = ", ".join(sorted({name for each in document.values() for name in each}))
        raise EyefulError(f"{path} has no tool {tool!r}. Name the reviewer after one of: {tools}.")
    return rows
