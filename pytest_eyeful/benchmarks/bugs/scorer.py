"""Scoring by tests, in which undoing a function without knowing why earns nothing."""

from dataclasses import dataclass

from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs.manifest import Recipe
from pytest_eyeful.benchmarks.bugs.proof import Prover
from pytest_eyeful.context import Context
from pytest_eyeful.model import Finding, Grade, Identity, Review, Score, Subject
from pytest_eyeful.scoring.by_tests import ByTests, first_fix_only
from pytest_eyeful.scoring.protocol import Judge, ask


@dataclass(frozen=True)
class ByTestsAndReason:
    """Where an undo passes the tests, they cannot tell a fix from a guess. The judge must agree."""

    subject: Subject
    context: Context
    recipe: Recipe
    identity = Identity("tests", "2")
    uses_judge = True

    def score(self, review: Review, judge: Judge) -> Score:
        grades = [self._grade(finding, judge) for finding in review.findings]
        return first_fix_only(self.subject, review.findings, grades)

    def _grade(self, finding: Finding, judge: Judge) -> Grade:
        grade = ByTests(self.subject, self.context).grade(finding)
        if not grade.valid:
            return grade
        if earned := tuple(n for n in grade.defects if self._is_meant(n, finding, judge)):
            return replace(grade, defects=earned)
        reason = "Undoing the function passes too, and its message is not of the defect."
        return Grade(False, reason=reason, remark=grade.remark)

    def _is_meant(self, number: int, finding: Finding, judge: Judge) -> bool:
        bug = self.recipe.bugs[number]
        check = Prover(self.context, self.recipe, self.subject.change).of(bug)
        if not check.passes(each.undo for each in self.recipe.holding(bug)):
            return True
        return ask(judge, finding, [self.subject.defects[number]])[0].match
