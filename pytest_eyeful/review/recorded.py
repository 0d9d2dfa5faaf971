"""A reviewer whose findings are already in a file."""

import functools
import os
from pathlib import Path
from typing import Any

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Unreadable
from pytest_eyeful.model import Finding, Identity, Review
from pytest_eyeful.review.formats.items import FIELDS, to_finding
from pytest_eyeful.review.formats.place_fields import PLACE_FIELDS
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.store.files import file_digest
from pytest_eyeful.store.tables import Row, is_table, read_json, read_rows
from pytest_eyeful.text import count, one_line, subject_id


def recorded(name: str, path: str | os.PathLike[str], *, deterministic: bool = False) -> Reviewer:
    """Replays findings from JSON, JSON Lines or CSV. docs/reviewers.md has the format."""
    return _Recorded(name, Path(path), deterministic)


class _Recorded(Reviewer):
    needs_checkout = False

    def __init__(self, name: str, path: Path, deterministic: bool) -> None:
        super().__init__(name, deterministic)
        self._path = path

    def answers(self, root: Path) -> tuple[Path, ...]:
        return (root / self._path.expanduser(),)

    def identity(self, context: Context) -> Identity:
        [path] = self.answers(context.root)
        caveat = _unknown_subjects(path, self.name, context.subjects)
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


@functools.cache
def read_reviews(path: Path, tool: str) -> dict[tuple[str, int], list[Finding]]:
    reviews: dict[tuple[str, int], list[Finding]] = {}
    for row in _by_subject(path, tool) or read_rows(path, ("subject", "message")):
        row.refuse_misspellings(("subject", "run", "findings", *FIELDS), PLACE_FIELDS)
        if row.text("tool") not in (None, tool):
            continue
        run = (row.text("run") or "1").removesuffix(".0")
        if not run.isascii() or not run.isdigit() or not 0 < len(run.lstrip("0")) < 6:
            raise row.error(f"`run` must be a number from 1, not {run[:20]!r}")
        findings = reviews.setdefault((subject_id(row.need("subject")), int(run)), [])
        if "findings" not in row.fields and "message" not in row.fields:
            raise row.error('`findings` is missing. For none, write "findings": []')
        if "findings" in row.fields:
            findings += map(_finding, row.children("findings"))
        elif any(row.fields.get(name) for name in (*FIELDS, *PLACE_FIELDS, "body", "description")):
            findings.append(_finding(row))
    if not reviews:
        raise EyefulError(f"No row of {path} has the tool {tool!r}. Name the reviewer after one.")
    return reviews


@functools.cache
def _unknown_subjects(path: Path, tool: str, known: frozenset[str]) -> str | None:
    """A mistyped id would otherwise lose its findings without a word."""
    if not (unknown := sorted({subject for subject, _ in read_reviews(path, tool)} - known)):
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
