"""Lets a rule that goes by tests excuse the findings that match an optional defect."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.model import Defect, Grade, Identity, Review, Score, Subject
from pytest_eyeful.scoring.by_judge import OPTIONAL
from pytest_eyeful.scoring.matching import assign
from pytest_eyeful.scoring.protocol import Judge, ask


@dataclass(frozen=True)
class ExcusingOptional:
    """No test shows an optional defect, so the judge says which findings are about one."""

    scorer: Any
    subject: Subject

    @property
    def identity(self) -> Identity:
        identity: Identity = self.scorer.identity
        return identity

    @property
    def uses_judge(self) -> bool:
        return bool(self._optional) or getattr(self.scorer, "uses_judge", True)

    def score(self, review: Review, judge: Judge) -> Score:
        score: Score = self.scorer.score(review, judge)
        strengths = {
            (index, defect): verdict.strength
            for index, (finding, grade) in enumerate(
                zip(review.findings, score.grades, strict=True)
            )
            if not grade.valid
            for defect, verdict in enumerate(ask(judge, finding, self._optional))
            if verdict.match
        }
        excused = assign(review.findings, strengths)
        neutral = Grade(False, reason=OPTIONAL, weight=0)
        grades = (neutral if n in excused else grade for n, grade in enumerate(score.grades))
        return replace(score, grades=tuple(grades))

    @property
    def _optional(self) -> list[Defect]:
        return [defect for defect in self.subject.defects if not defect.counted]
