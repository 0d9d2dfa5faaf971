"""Each subject's defects, diff and reviews, as the page's scripts read them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.gate.losses import is_same_subject
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Finding, Grade, Record, Review
from pytest_eyeful.repo import diffs
from pytest_eyeful.store import transcripts
from pytest_eyeful.store.records import fullest
from pytest_eyeful.text import clip


class Reviewed(NamedTuple):
    """One subject under one rule, with its reviews in this run and in the baseline."""

    number: int
    """The page knows it by this."""
    known: Record
    """It has the title, the defects and the diff."""
    records: list[Record]
    baseline: list[Record]

    def entry(self) -> dict[str, Any]:
        """Give what the grid and the filters need."""
        by_reviewer = grouped(self.records, lambda record: record.trial.reviewer)
        return {
            "id": self.known.trial.subject,
            "title": self.known.title,
            "project": self.known.trial.project,
            "marks": [(name, list(map(_mark, own))) for name, own in by_reviewer.items()],
            "number": self.number,
        }

    def reviews(self, *, earlier: bool = False) -> list[dict[str, Any]]:
        return list(map(_review, self.baseline if earlier else self.records))

    def diff(self) -> list[dict[str, Any]] | str:
        """Give the files and their hunks, or the plain text of a diff that cannot be read."""
        text = self.known.diff
        try:
            return list(_files(text)) or text
        except Unreadable:
            return text


Subjects = dict[tuple[str, str, str], Reviewed]
"""It goes by dataset, scoring rule and subject."""


def gather(records: Sequence[Record], baseline: Sequence[Record]) -> Subjects:
    """Group by subject, and leave out a baseline's review of another change or key."""
    now = grouped((record for record in records if record.status != "unneeded"), _key_of)

    def is_alike(old: Record) -> bool:
        own = (r for r in now.get(_key_of(old), ()) if r.trial.series == old.trial.series)
        return any(is_same_subject(old, record) for record in own)

    then = grouped(filter(is_alike, baseline), _key_of)
    return {
        key: Reviewed(n, fullest(now[key]), now[key], then.get(key, []))
        for n, key in enumerate(sorted(now))
    }


def _key_of(record: Record) -> tuple[str, str, str]:
    return record.trial.dataset, record.trial.rule, record.trial.subject


def _mark(record: Record) -> str:
    if record.status != "scored":
        return record.status
    score = record.score("none")
    known = {index for index, defect in enumerate(record.defects) if defect.counted}
    if not known:
        return "noisy" if score.reported > score.valid else "quiet"
    return "found" if known <= score.found else "partly" if known & score.found else "missed"


def _review(record: Record) -> dict[str, Any]:
    review = record.review or Review()
    graded: Sequence[tuple[Finding, Grade | None]] = record.graded("none")
    findings = [
        {"said": finding, "grade": grade}
        | ({"droppedBy": dropped} if (dropped := _dropped_by(finding, review)) else {})
        for finding, grade in graded or [(finding, None) for finding in review.findings]
    ]
    rare = {
        "problem": record.problem,
        "retrieved": review.retrieved,
        "toolCalls": review.tool_calls,
        "transcript": _transcript_page(review.transcript or ""),
        "output": clip(review.output, 4000) if record.status != "scored" else "",
    }
    trial = record.trial
    usual = {"reviewer": trial.reviewer, "run": trial.run, "mark": _mark(record)}
    return usual | {"findings": findings} | {name: value for name, value in rare.items() if value}


def _dropped_by(finding: Finding, review: Review) -> list[str]:
    check = finding.verification
    return [each for each in review.conditions if not check.keeps(each)] if check else []


def _transcript_page(name: str) -> str | None:
    page = f"{transcripts.FOLDER}/{name.removesuffix('.json')}.html"
    return page if transcripts.is_name(name) else None


def _files(diff: str) -> Iterator[dict[str, Any]]:
    for file in diffs.parse(diff):
        old, new = diffs.names(file)
        hunks = [
            {
                "old": hunk.source_start,
                "new": hunk.target_start,
                "heading": hunk.section_header,
                "lines": [line.line_type + line.value.rstrip("\r\n") for line in hunk],
            }
            for hunk in file
        ]
        yield {"old": old, "new": new, "hunks": hunks}
