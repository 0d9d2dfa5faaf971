"""Lets a rule that goes by tests excuse the findings that match an optional defect."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.model import Defect, Grade, Identity, Review, Score, Subject
from pytest_eyeful.scoring.by_judge import OPTIONAL
from pytest_eyeful.scoring.false_alarms import Judged, weigh
from pytest_eyeful.scoring.matching import assign, strengths_in
from pytest_eyeful.scoring.protocol import Judge


@dataclass(frozen=True)
class ExcusingOptional:
    """No test shows an optional defect, so the judge says which findings are about one.

    It also says which are refuted, among those that the tests did not credit.
    """

    scorer: Any
    subject: Subject

    @property
    def identity(self) -> Identity:
        identity: Identity = self.scorer.identity
        return identity

    @property
    def uses_judge(self) -> bool:
        return bool(self._optional or self.subject.false_alarms) or getattr(
            self.scorer, "uses_judge", True
        )

    def score(self, review: Review, judge: Judge) -> Score:
        score: Score = self.scorer.score(review, judge)
        grades, false_alarms = list(score.grades), self.subject.false_alarms
        judged = [
            Judged() if grades[index].valid else weigh(judge, finding, self._optional, false_alarms)
            for index, finding in enumerate(review.findings)
        ]
        for index, (_, refusal) in enumerate(judged):
            grades[index] = replace(refusal, verdicts=()) if refusal else grades[index]
        for index in assign(review.findings, strengths_in(each.verdicts for each in judged)):
            grades[index] = Grade(False, reason=OPTIONAL, weight=0)
        return replace(score, grades=tuple(grades))

    @property
    def _optional(self) -> list[Defect]:
        return [defect for defect in self.subject.defects if not defect.counted]
