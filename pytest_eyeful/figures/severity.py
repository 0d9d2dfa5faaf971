"""Reviews as they would be without the findings that their reviewer rated low."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import inf

from msgspec.structs import replace

from pytest_eyeful.model import Condition, Finding, Grade, Record, Review, Score, Verdict
from pytest_eyeful.ratings import RANKS, rank_of
from pytest_eyeful.scoring.by_judge import grades_from
from pytest_eyeful.scoring.matching import repeats, wording

_Graded = Sequence[tuple[Finding, Grade]]


def at_least(
    severity: str | None, condition: Condition, record: Record, confidence: float | None = None
) -> Record:
    """Keep the findings that `condition` keeps, less those rated lower. Unrated ones stay."""
    lowest = RANKS[severity.lower()] if severity else 0

    def is_posted(finding: Finding) -> bool:
        rank, sure = rank_of(finding), finding.confidence
        return (rank is None or rank >= lowest) and (sure is None or sure >= (confidence or 0))

    whole = Whole(record, condition)
    return whole.with_only([pair for pair in whole.graded if is_posted(pair[0])])


class Whole:
    """A review under one condition, from which findings are to be left out."""

    def __init__(self, record: Record, condition: Condition) -> None:
        self._record, self._condition = record, condition
        self.graded = record.graded(condition)
        # Findings bear on each other's grades only if they share a place or compete for a defect.
        may_repeat = share_a_place(self.graded)
        self._is_tangled = may_repeat or any(grade.is_runner_up for _, grade in self.graded)

    def with_only(self, kept: _Graded) -> Record:
        record = self._record
        if not self.graded:
            return record
        score = record.score(self._condition)
        if len(kept) < len(self.graded):
            grades = tuple(grade for _, grade in kept)
            if self._is_tangled:
                grades = _graded_again(kept, self.graded, record)
            novel = score.novel and min(score.novel, sum(g.valid and not g.defects for g in grades))
            score = Score(grades, novel)
        review = replace(record.review or Review(), findings=tuple(said for said, _ in kept))
        return replace(record, review=review, scores={self._condition: score})


def share_a_place(graded: _Graded) -> bool:
    """Tell whether any could repeat another, which is far quicker than to compare their words."""
    return len({(finding.path, finding.line) for finding, _ in graded}) < len(graded)


def _graded_again(kept: _Graded, whole: _Graded, record: Record) -> tuple[Grade, ...]:
    """Share out the defects among the findings that are left, by the verdicts that are stored.

    Under another rule than the judge's, only the defects of findings that were left out move.
    """
    findings, grades = [finding for finding, _ in kept], [grade for _, grade in kept]
    scorer = record.by.get("scorer")
    by_judge = scorer is not None and scorer.name in ("judge", "augmented")
    if by_judge and share_a_place(whole):
        # The judge was not asked about a repeat, so it takes the place of what it repeated.
        asked = {wording(f): g for f, g in whole if g.valid or g.verdicts or not g.weight}
        repeated = repeats(findings)
        grades = [
            own if own.label else Grade(False) if n in repeated else asked.get(wording(said), own)
            for n, (said, own) in enumerate(kept)
        ]
    if not any(grade.is_runner_up for grade in grades):
        return tuple(grades)
    fixed = [bool(grade.defects and (grade.label or not by_judge)) for grade in grades]
    credited = {number for _, grade in whole for number in grade.defects}
    free = set(range(len(record.defects))) if by_judge else credited
    free -= {number for grade in compress(grades, fixed) for number in grade.defects}
    rows = [
        () if is_fixed else tuple(v if n in free else Verdict(False) for n, v in _verdicts(grade))
        for grade, is_fixed in zip(grades, fixed, strict=True)
    ]
    again = grades_from(rows, findings, record.defects)
    return tuple(
        replace(old, valid=new.valid, defects=new.defects, weight=new.weight)
        if new.valid or (by_judge and any(verdict.match for verdict in row))
        else old
        for old, new, row in zip(grades, again, rows, strict=True)
    )


def _verdicts(grade: Grade) -> Iterator[tuple[int, Verdict]]:
    """Give the judge's, or else what a baseline still tells of them: the defect that was earned."""
    numbers = range(max(grade.defects, default=-1) + 1)
    return enumerate(grade.verdicts or (Verdict(n in grade.defects, "", inf) for n in numbers))
