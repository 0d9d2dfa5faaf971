"""The default rule: a finding is valid when the judge matches it to a defect of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_eyeful.model import Defect, Finding, Grade, Identity, Review, Score, Subject, Verdict
from pytest_eyeful.scoring.false_alarms import Judged, weigh
from pytest_eyeful.scoring.matching import Strengths, assign, repeats, strengths_in
from pytest_eyeful.scoring.protocol import Judge

OPTIONAL = "It matches an optional defect, and counts neither way."
REPEAT = "It repeats another finding."
TAKEN = "Another finding has that defect."
_UNCONFIRMED = "Unconfirmed: it matches no known defect."


@dataclass(frozen=True)
class ByJudge:
    subject: Subject
    identity = Identity("judge", "2")
    uses_judge = True

    def score(self, review: Review, judge: Judge) -> Score:
        findings, defects = review.findings, self.subject.defects
        false_alarms, repeated = self.subject.false_alarms, repeats(findings)
        judged = [
            Judged() if index in repeated else weigh(judge, finding, defects, false_alarms)
            for index, finding in enumerate(findings)
        ]
        grades = grades_from([each.verdicts for each in judged], findings, defects)
        return Score(tuple(j.refusal or g for j, g in zip(judged, grades, strict=True)))


def grades_from(
    verdicts: Sequence[tuple[Verdict, ...]], findings: Sequence[Finding], defects: Sequence[Defect]
) -> tuple[Grade, ...]:
    """Share out the defects, given the judge's row of verdicts on each finding."""
    repeated, strengths = repeats(findings), strengths_in(verdicts)
    optional = {p: s for p, s in strengths.items() if not defects[p[1]].counted}
    # A finding that fits an optional defect better is about that one, and earns no other.
    counted = {
        pair: strength
        for pair, strength in strengths.items()
        if pair not in optional
        if all(strength >= other for p, other in optional.items() if p[0] == pair[0])
    }
    pairs = assign(findings, counted)
    excused = assign(findings, {p: s for p, s in optional.items() if p[0] not in pairs})
    pairs |= assign(findings, _outranked(strengths, optional, pairs, excused))

    def grade(index: int, row: tuple[Verdict, ...]) -> Grade:
        if index in pairs:
            return Grade(True, (pairs[index],), row[pairs[index]].reason, verdicts=row)
        if index in excused:
            return Grade(False, (), OPTIONAL, 0, row)
        if index in repeated:
            return Grade(False, reason=REPEAT)
        if any(verdict.match for verdict in row):
            return Grade(False, reason=TAKEN, verdicts=row)
        return Grade(False, reason=_UNCONFIRMED, verdicts=row)

    return tuple(grade(index, row) for index, row in enumerate(verdicts))


def _outranked(
    strengths: Strengths, optional: Strengths, pairs: dict[int, int], excused: dict[int, int]
) -> Strengths:
    """Find the matches of spare findings whose optional defects are clearly other findings'.

    The other finding must not match the required defect, which shows that the judge can tell the
    two apart. And it must lead by more than the spare finding's two fits differ, so that a second
    wording of the optional defect earns nothing.
    """
    holder = {defect: finding for finding, defect in excused.items()}
    return {
        (finding, defect): strength
        for (finding, defect), strength in strengths.items()
        if finding not in pairs and finding not in excused
        if (finding, defect) not in optional and defect not in pairs.values()
        if all(
            (holder[other], defect) not in strengths
            and optional[holder[other], other] - fit > fit - strength
            for (each, other), fit in optional.items()
            if each == finding and fit > strength
        )
    }
