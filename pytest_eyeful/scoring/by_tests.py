"""The exact rule: a finding is valid when its fix, applied alone, satisfies the hidden tests."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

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
from pytest_eyeful.scoring.judges.position import is_near
from pytest_eyeful.scoring.matching import canonical_order
from pytest_eyeful.testruns.patches import Effect, effect_of, part_to_test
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
        fix = finding.fix or (self.fix_agent and self.fix_agent.fix(finding))
        if not fix:
            return Grade(False, reason="It offers no fix to test.", remark="offer no fix")
        if not (tested := self._tested_defects()):
            return Grade(False, reason="This change has no known defect.")
        effect = effect_of(self.context, self.subject.change, fix)
        remark = "merely undo the whole change" if effect.undoes_all else None
        for hidden in tested:
            if objection := _objection(effect, hidden):
                return Grade(False, reason=objection, remark=remark)
        parts = {
            each: part_to_test(self.context, self.subject, fix, each.command) for each in tested
        }
        if not any(parts.values()):
            reason = "Its fix edits neither the project's code nor a defect's file."
            return Grade(False, reason=reason, remark=remark)
        unmet = {hidden: self.unmet(part, hidden) for hidden, part in parts.items()}
        met = (tested[hidden] for hidden in tested if not unmet[hidden])
        if found := tuple(n for numbers in met for n in self._edited(numbers, effect)):
            return Grade(True, found, "Its fix makes the hidden tests pass.", remark=remark)
        broken = [test for each in tested for test in unmet[each] if test not in each.fail_to_pass]
        failing = [test for tests in unmet.values() for test in tests]
        verb, tests = ("breaks", broken) if broken else ("leaves failing", failing)
        reason = f"Its fix {verb} {count(len(set(tests)), 'test')}, such as {tests[0]}."
        return Grade(False, reason=reason, remark=remark)

    def _edited(self, numbers: list[int], effect: Effect) -> list[int]:
        """Tests that defects share do not say which one was mended, so go by the fix's place."""
        edits = [Finding("", each.path, each.line, each.end_line) for each in effect.spans]
        near = [n for n in numbers if any(is_near(at, self.subject.defects[n]) for at in edits)]
        return near or numbers[:1]

    def _tested_defects(self) -> dict[HiddenTests, list[int]]:
        subject = self.subject
        tested: dict[HiddenTests, list[int]] = {}
        for index, defect in enumerate(subject.defects):
            own = subject.defect_tests[index] if subject.defect_tests else None
            if defect.counted and (hidden := own or subject.hidden):
                tested.setdefault(hidden, []).append(index)
        return tested


def first_fix_only(subject: Subject, findings: Sequence[Finding], grades: list[Grade]) -> Score:
    """Each defect is credited once, and first to the fixes that mend the fewest."""
    valid = [index for index in canonical_order(findings) if grades[index].valid]
    credited: set[int] = set()
    for index in sorted(valid, key=lambda index: len(grades[index].defects)):
        grade = grades[index]
        if new := tuple(defect for defect in grade.defects if defect not in credited):
            grades[index] = replace(grade, defects=new)
        else:
            reason = "Another finding has fixed that defect."
            verdicts = tuple(Verdict(n in grade.defects) for n in range(len(subject.defects)))
            grades[index] = Grade(False, reason=reason, verdicts=verdicts, remark=grade.remark)
        credited.update(new)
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
