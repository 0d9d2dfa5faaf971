"""The exact rule: a finding is valid when its fix, applied alone, satisfies the hidden tests."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_eyeful.code_reader import CodeReader
from pytest_eyeful.context import Context
from pytest_eyeful.model import (
    Finding,
    Grade,
    HiddenTests,
    Identity,
    Review,
    Score,
    Subject,
    Verdict,
)
from pytest_eyeful.scoring.matching import canonical_order
from pytest_eyeful.testruns.patches import Effect, effect_of
from pytest_eyeful.testruns.run import run_tests
from pytest_eyeful.text import count


@dataclass(frozen=True)
class ByTests:
    subject: Subject
    context: Context
    fix_agent: CodeReader | None = None
    """Writes a fix for a finding that has none."""
    name = "tests"
    uses_judge = False

    @property
    def identity(self) -> Identity:
        if not self.fix_agent:
            return Identity(self.name, "1")
        model = self.fix_agent.endpoint.model
        caveat = f"Where a finding had no fix, {model} wrote one from it and the checkout."
        return Identity(self.name, self.fix_agent.version(), model, caveat)

    def score(self, review: Review, judge: object = None) -> Score:
        grades = [self.grade(finding) for finding in review.findings]
        return first_fix_only(self.subject, review.findings, grades)

    def unmet(self, fix: str, hidden: HiddenTests) -> list[str]:
        """The hidden tests that do not succeed with `fix`."""
        run = run_tests(self.context, self.subject.change, hidden.command, [fix, hidden.patch])
        return run.unmet(hidden)

    def grade(self, finding: Finding) -> Grade:
        change, hidden = self.subject.change, self.subject.hidden
        fix = finding.fix or (self.fix_agent and self.fix_agent.fix(finding))
        if not fix:
            return Grade(False, reason="It offers no fix to test.", remark="offer no fix")
        if not any(defect.counted for defect in self.subject.defects) or not hidden:
            return Grade(False, reason="This change has no known defect.")
        effect = effect_of(self.context, change, fix)
        remark = "merely undo the whole change" if effect.undoes_all else None
        if objection := _objection(effect, hidden):
            return Grade(False, reason=objection, remark=remark)
        if unmet := self.unmet(fix, hidden):
            broken = [test for test in unmet if test not in hidden.fail_to_pass]
            verb, tests = ("breaks", broken) if broken else ("leaves failing", unmet)
            reason = f"Its fix {verb} {count(len(tests), 'test')}, such as {tests[0]}."
            return Grade(False, reason=reason, remark=remark)
        found = tuple(n for n, defect in enumerate(self.subject.defects) if defect.counted)
        return Grade(True, found, "Its fix makes the hidden tests pass.", remark=remark)


def first_fix_only(subject: Subject, findings: Sequence[Finding], grades: list[Grade]) -> Score:
    valid = [index for index in canonical_order(findings) if grades[index].valid]
    for index in valid[1:]:
        reason, fixed = "Another finding has fixed that defect.", grades[index]
        verdicts = tuple(Verdict(defect.counted) for defect in subject.defects)
        grades[index] = Grade(False, reason=reason, verdicts=verdicts, remark=fixed.remark)
    return Score(tuple(grades))


def _objection(effect: Effect, hidden: HiddenTests) -> str | None:
    if effect.problem:
        return f"Its fix does not apply: {effect.problem}"
    for path in effect.paths:
        if f" b/{path}\n" in hidden.patch or effect.is_test(path):
            return f"Its fix touches the tests: {path}."
    for edit in effect.spans:
        for span in hidden.harmless:
            if edit.path == span.path and edit.line <= span.end_line and span.line <= edit.end_line:
                return f"Its fix changes a harmless edit: {span.path}:{span.line}."
    return None
