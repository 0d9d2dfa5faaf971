"""Applies a user's labels on top of any rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from pytest_eyeful.model import Defect, Finding, Grade, Label, Review, Score, Verdict
from pytest_eyeful.scoring.by_judge import OPTIONAL, TAKEN
from pytest_eyeful.scoring.matching import assign, canonical_order, repeats
from pytest_eyeful.scoring.protocol import Judge, ask
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.labels import Written, added_by, fits, number_of


@dataclass(frozen=True)
class Key:
    """One subject's known defects, and the labels that correct how its findings are graded."""

    known: tuple[Defect, ...]
    written: Sequence[Written] = ()

    def __post_init__(self) -> None:
        _ = self.numbers  # A label whose defect is gone is refused before any review is paid for.

    @cached_property
    def numbers(self) -> dict[Label, int]:
        """The number, from 1, of the defect that each `matches` label names."""
        return {e.label: number_of(e, self.defects) for e in self.written if e.label.defect}

    @cached_property
    def labels(self) -> list[Label]:
        return [each.label for each in self.written]

    @cached_property
    def added(self) -> tuple[Defect, ...]:
        return added_by(self.labels)

    @property
    def defects(self) -> tuple[Defect, ...]:
        return self.known + self.added

    @property
    def labels_id(self) -> str:
        """A digest of what the labels decide. It is empty where there are none."""
        unsaid = dict.fromkeys(("note", "dataset", "defect_path", "defect_line"))
        deciding = [replace(e, defect=self.numbers.get(e), **unsaid) for e in self.labels]
        return digest(deciding) if deciding else ""

    def score(self, review: Review, rule: Callable[[Review], Score], judge: Judge | None) -> Score:
        """`rule` grades the findings that have no label, and never sees the others."""
        if not self.labels:
            return rule(review)
        findings = review.findings
        labels = {n: label for n, each in enumerate(findings) if (label := self.label_of(each))}
        others = [n for n in range(len(findings)) if n not in labels]
        ruled = rule(replace(review, findings=tuple(findings[n] for n in others)))

        grades: dict[int, Grade] = {}
        taken: set[int] = set()
        for index in filter(labels.__contains__, canonical_order(findings)):
            grades[index] = self._grade(labels[index], taken)
            taken.update(n for n, verdict in enumerate(grades[index].verdicts) if verdict.match)
        repeated = repeats(findings)
        for index, grade in zip(others, ruled.grades, strict=True):
            grades[index] = _without(taken, grade)
            if judge and self.added and index not in repeated:
                grades[index] = self._with_added(grades[index], findings[index], judge)
        credited = {index for index, grade in zip(others, ruled.grades, strict=True) if grade.valid}
        grades |= self._newly_matched(findings, grades, credited)
        novel = min(ruled.novel, sum(g.valid and not g.defects for g in grades.values()))
        return Score(tuple(grades[index] for index in range(len(findings))), novel)

    def label_of(self, finding: Finding) -> Label | None:
        """Of several that fit, the one that says most of the place."""
        fitting = (label for label in self.labels if fits(label, finding))
        return max(
            fitting, key=lambda e: (bool(e.line), bool(e.path), bool(e.dataset)), default=None
        )

    def _grade(self, label: Label, taken: set[int]) -> Grade:
        kind = label.label
        reason = f"Your label says: {kind}." + (f" {label.note}" if label.note else "")
        if kind in ("wrong", "neutral"):
            return Grade(False, reason=reason, weight=int(kind == "wrong"), label=kind)
        real = [each for each in self.labels if each.label == "real"]
        index = self.numbers[label] - 1 if label.defect else len(self.known) + real.index(label)
        row = tuple(Verdict(n == index) for n in range(len(self.defects)))
        if index in taken:
            return Grade(False, (), f"{reason} {TAKEN}", 1, row, label=kind)
        if not self.defects[index].counted:
            return Grade(False, (), f"{reason} {OPTIONAL}", 0, row, label=kind)
        return Grade(True, (index,), reason, 1, row, label=kind)

    def _with_added(self, grade: Grade, finding: Finding, judge: Judge) -> Grade:
        on_known = grade.verdicts or (Verdict(n in grade.defects) for n in range(len(self.known)))
        return replace(grade, verdicts=(*on_known, *ask(judge, finding, self.added)))

    def _newly_matched(
        self, findings: Sequence[Finding], grades: Mapping[int, Grade], credited: set[int]
    ) -> dict[int, Grade]:
        """Pair unlabelled findings that have no defect with the defects that nothing has found.

        Only a finding that the rule `credited`, and whose defect a label took, gets a known one.
        """
        found = Score(tuple(grades.values())).found
        strengths = {
            (index, defect): verdict.strength
            for index, grade in grades.items()
            if grade.weight and not (grade.label or grade.defects)
            for defect, verdict in enumerate(grade.verdicts)
            if verdict.match and defect not in found and self.defects[defect].counted
            if defect >= len(self.known) or (index in credited and not grade.valid)
        }
        return {
            index: Grade(True, (defect,), row[defect].reason, verdicts=row)
            for index, defect in assign(findings, strengths).items()
            for row in [grades[index].verdicts]
        }


def _without(taken: set[int], grade: Grade) -> Grade:
    """`grade` less the defects that labelled findings have."""
    left = tuple(defect for defect in grade.defects if defect not in taken)
    if grade.valid and grade.defects and not left:
        return replace(grade, valid=False, defects=(), reason=TAKEN)
    return replace(grade, defects=left)
