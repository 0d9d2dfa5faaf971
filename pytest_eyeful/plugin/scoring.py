"""Scores reviews of one subject with an item's scorer and judge, and with the user's labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Condition, Identity, Record, Review, Score, Subject
from pytest_eyeful.plugin.identity import identify
from pytest_eyeful.plugin.items import Case
from pytest_eyeful.scoring.labelled import Key
from pytest_eyeful.store.files import digest


class Standard(Struct, frozen=True):
    """What a subject's findings are scored by. Only scores by one standard can be compared."""

    answers_id: str
    by: dict[str, Identity]

    def changes_since(self, record: Record) -> tuple[str, ...]:
        """Which of judge, scorer, key and labels differ from those that scored `record`."""
        if not record.measured and record.status != "excluded":
            return ()
        key, _, labels = self.answers_id.partition("+")
        old_key, _, old_labels = record.answers_id.partition("+")
        differs = {
            role: record.status == "scored" and not is_same(self.by.get(role), record.by.get(role))
            for role in ("judge", "scorer")
        }
        differs |= {"key": key != old_key, "labels": labels != old_labels}
        return tuple(part for part in differs if differs[part])


def answers_id(case: Case, subject: Subject, key: Key) -> str:
    by_tests = case.dataset.rule != "judge"
    hidden = by_tests and subject.hidden
    tests = hidden and (hidden.command, hidden.fail_to_pass, hidden.harmless)
    own_tests = subject.defect_tests if by_tests else ()
    known = digest(subject.defects, tests or None, *case.entry.unpinned, *own_tests)
    return "+".join(filter(None, (known, key.labels_id)))


@dataclass(frozen=True)
class Scoring:
    key: Key
    scorer: Any
    judge: Any

    @cached_property
    def by(self) -> dict[str, Identity]:
        by = {"scorer": identify(self.scorer)}
        if self.judge is not None and (self.needs_judge or self.key.added):
            by["judge"] = identify(self.judge)
        return by

    @property
    def needs_judge(self) -> bool:
        return getattr(self.scorer, "uses_judge", True)

    def scores(self, review: Review) -> dict[Condition, Score]:
        return {
            condition: self.key.score(review.under(condition), self._by_the_rule, self.judge)
            for condition in review.conditions
        }

    def _by_the_rule(self, review: Review) -> Score:
        score, defects = self.scorer.score(review, self.judge), len(self.key.known)
        if not isinstance(score, Score) or len(score.grades) != len(review.findings):
            raise EyefulError("The scorer's score() must return a Score with one Grade a finding.")
        if not score.found <= set(range(defects)):
            raise EyefulError(f"A Grade names a defect beyond the subject's {defects}.")
        grades = (
            replace(g, valid=bool(g.valid), defects=tuple(map(int, g.defects)))
            for g in score.grades
        )
        return replace(score, grades=tuple(grades))


def is_same(now: Identity | None, then: Identity | None) -> bool:
    if not now or not then:
        return now is then
    # Baselines of release 0.1.0 hold no settings.
    is_set_alike = then.settings in ("", now.settings)
    return (now.name, now.version) == (then.name, then.version) and is_set_alike
