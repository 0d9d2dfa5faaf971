"""The default rule: a finding is valid when the judge matches it to a defect of its own."""

from dataclasses import dataclass
from itertools import product

from pytest_eyeful.model import Grade, Identity, Review, Score, Subject, Verdict
from pytest_eyeful.scoring.judges.model import ask_ahead
from pytest_eyeful.scoring.matching import assign, repeats
from pytest_eyeful.scoring.protocol import Judge, ask

OPTIONAL = "It matches an optional defect, and counts neither way."
UNCONFIRMED = "Unconfirmed: it matches no known defect."


@dataclass(frozen=True)
class ByJudge:
    subject: Subject
    identity = Identity("judge", "1")
    uses_judge = True

    def score(self, review: Review, judge: Judge) -> Score:
        findings, defects = review.findings, self.subject.defects
        repeated = repeats(findings)
        distinct = (finding for index, finding in enumerate(findings) if index not in repeated)
        ask_ahead(judge, product(distinct, defects))
        verdicts = [
            () if index in repeated else ask(judge, finding, defects)
            for index, finding in enumerate(findings)
        ]
        strengths = {
            (finding, defect): verdict.strength
            for finding, row in enumerate(verdicts)
            for defect, verdict in enumerate(row)
            if verdict.match
        }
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

        def grade(index: int, row: tuple[Verdict, ...]) -> Grade:
            if index in pairs:
                return Grade(True, (pairs[index],), row[pairs[index]].reason, verdicts=row)
            if index in excused:
                return Grade(False, (), OPTIONAL, 0, row)
            if index in repeated:
                return Grade(False, reason="It repeats another finding.")
            if any(verdict.match for verdict in row):
                return Grade(False, reason="Another finding has that defect.", verdicts=row)
            return Grade(False, reason=UNCONFIRMED, verdicts=row)

        return Score(tuple(grade(index, row) for index, row in enumerate(verdicts)))
