"""Reviews as they would be without the findings that their reviewer rated low."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from pytest_eyeful.model import Condition, Defect, Finding, Grade, Record, Review, Score

_SCALE = (
    (
        "info",
        "information",
        "informational",
        "note",
        "none",
        "hint",
        "nit",
        "nitpick",
        "trivial",
        "p4",
    ),
    ("low", "minor", "suggestion", "style", "p3"),
    ("medium", "moderate", "warning", "warn", "normal", "p2"),
    ("high", "major", "error", "important", "severe", "p1"),
    ("critical", "blocker", "blocking", "fatal", "p0"),
)
RANKS = {word: rank for rank, words in enumerate(_SCALE) for word in words}
LEVELS = tuple(words[0] for words in _SCALE)
_DECORATION = re.compile(r"[\W_]|risk|severity|priority")


def rank_of(finding: Finding) -> int | None:
    """Return None where the finding has no severity, or one that we do not know."""
    return RANKS.get(_DECORATION.sub("", (finding.severity or "").lower()))


def at_least(severity: str, condition: Condition, record: Record) -> Record:
    """Keep the findings that `condition` keeps, less those rated below `severity`."""
    if not (graded := record.graded(condition)):
        return record
    lowest = RANKS[severity.lower()]
    kept = [pair for pair in graded if (rank := rank_of(pair[0])) is None or rank >= lowest]
    grades = _with_credit_passed_on([g for _, g in kept], record.score(condition), record.defects)
    novel = min(record.score(condition).novel, sum(g.valid and not g.defects for g in grades))
    review = replace(record.review or Review(), findings=tuple(finding for finding, _ in kept))
    return replace(record, review=review, scores={condition: Score(grades, novel)})


def _with_credit_passed_on(
    kept: Sequence[Grade], whole: Score, defects: Sequence[Defect]
) -> tuple[Grade, ...]:
    """Pass a defect whose finding was left out to another finding that matches it, if any."""
    lost = set(whole.found - Score(tuple(kept)).found)
    grades = []
    for grade in kept:
        fits = {n: verdict.strength for n, verdict in enumerate(grade.verdicts) if verdict.match}
        optional = [fits[n] for n, defect in enumerate(defects) if n in fits and not defect.counted]
        # As in the scorer, a finding that fits an optional defect better is about that one.
        matches = [n for n, fit in fits.items() if all(fit >= other for other in optional)]
        if not grade.valid and (taken := [index for index in matches if index in lost][:1]):
            lost -= set(taken)
            grade = replace(grade, valid=True, defects=tuple(taken), weight=1)
        grades.append(grade)
    return tuple(grades)
