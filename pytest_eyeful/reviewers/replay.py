"""Reviewers whose findings are already written down. They need no checkout."""

import functools
import os
from pathlib import Path
from typing import Any

from pytest_eyeful.errors import EyefulError, Unreadable
from pytest_eyeful.model import Change, Finding, Identity, Review, Trial
from pytest_eyeful.reviewers.formats import FIELDS, Reader, located, to_finding
from pytest_eyeful.reviewers.reviewer import Reviewer
from pytest_eyeful.store.files import file_digest
from pytest_eyeful.store.tables import Row, is_table, read_json, read_rows
from pytest_eyeful.workbench import Workbench, leaderboard
from pytest_eyeful.workbench.downloads import Downloads


def recorded(name: str, path: str | os.PathLike[str]) -> Reviewer:
    """Replays findings from JSON, JSON Lines or CSV. docs/reviewers.md has the format."""
    return _Recorded(name, Path(path))


def published(tool: str, *, model: str = leaderboard.DEFAULT_MODEL) -> Reviewer:
    """Replays a tool on Code Review Bench's leaderboard, as `model` extracted its findings."""
    return _Published(tool, model)


class _Replay(Reviewer):
    needs_checkout = False

    def is_cached(self, change: Change, trial: Trial, bench: Workbench) -> bool:
        return True


class _Published(_Replay):
    def __init__(self, tool: str, model: str) -> None:
        super().__init__(tool)
        self._model = model

    def identity(self, bench: Workbench) -> Identity:
        return Identity(self.name, self._model)

    def review(self, change: Change, trial: Trial, bench: Workbench, reader: Reader) -> Review:
        if trial.run > 1:
            raise EyefulError(f"Only one run of {self.name} was published. Leave runs= out.")
        downloads = Downloads(bench.cache, bench.say)
        judged = leaderboard.review(downloads, self._model, self.name, trial.subject)
        return Review(tuple(map(Finding, judged.candidates)))


class _Recorded(_Replay):
    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name)
        self._path = path

    def answers(self, root: Path) -> tuple[Path, ...]:
        return (root / self._path.expanduser(),)

    def identity(self, bench: Workbench) -> Identity:
        [path] = self.answers(bench.root)
        _read(path, self.name)
        return Identity(self.name, file_digest(path)[:32])

    def review(self, change: Change, trial: Trial, bench: Workbench, reader: Reader) -> Review:
        [path] = self.answers(bench.root)
        findings = _read(path, self.name).get((trial.subject, trial.run))
        if findings is None:
            return Review(
                failure=f"has no run {trial.run} of {trial.subject} in {path.name}. "
                "If it found nothing there, list the subject with no findings"
            )
        return Review(tuple(findings))


@functools.cache
def _read(path: Path, tool: str) -> dict[tuple[str, int], list[Finding]]:
    reviews: dict[tuple[str, int], list[Finding]] = {}
    for row in _by_subject(path, tool) or read_rows(path, ("subject", "message")):
        row.refuse_misspellings(("subject", "run", "findings", *FIELDS))
        if row.text("tool") not in (None, tool):
            continue
        run = (row.text("run") or "1").removesuffix(".0")
        if not run.isascii() or not run.isdigit() or not 0 < len(run.lstrip("0")) < 6:
            raise row.error(f"`run` must be a number from 1, not {run[:20]!r}")
        findings = reviews.setdefault((leaderboard.subject_id(row.need("subject")), int(run)), [])
        if "findings" not in row.fields and "message" not in row.fields:
            raise row.error('`findings` is missing. For none, write "findings": []')
        if "findings" in row.fields:
            findings += map(_finding, row.children("findings"))
        elif any(row.fields.get(name) for name in FIELDS):
            findings.append(_finding(row))
    if not reviews:
        raise EyefulError(f"No row of {path} has the tool {tool!r}. Name the reviewer after one.")
    return reviews


def _finding(row: Row) -> Finding:
    try:
        return located(to_finding({"message": row.fields.get("text"), **row.fields}))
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
