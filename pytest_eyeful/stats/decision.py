"""The deciding gate, on records: is a reviewer worse than its baseline by more than a margin?"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Condition, Finding, Question, Record
from pytest_eyeful.stats import forecast, preconditions, severity
from pytest_eyeful.stats.forecast import Remedy
from pytest_eyeful.stats.looks import looks, review_order
from pytest_eyeful.stats.losses import newly_invalid, newly_missed
from pytest_eyeful.stats.metrics import Counts
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns
from pytest_eyeful.stats.sequential import Difference, Look, Outcome, Rule, Sample, looks_at
from pytest_eyeful.store.baselines import is_abridged
from pytest_eyeful.text import count, one_line

_LOST = ("failed", "excluded")


class Bounds(Struct, frozen=True):
    """This run − the baseline. For an undefined ratio, `value` is None and the bounds are ±1."""

    value: float | None
    low: float
    high: float
    before: float | None
    after: float | None


class Decision(Struct, frozen=True, kw_only=True):
    reviewer: str
    dataset: str
    condition: Condition
    severity: str | None
    margin: float
    alpha: float
    outcome: Outcome
    not_worse: bool
    reviews: int
    """How many reviews it rests on."""
    planned: int
    subjects: int
    """How many subjects those reviews could be compared on."""
    unselected: int = 0
    """How many of the baseline's subjects this run left out, as with -k."""
    precision: Bounds
    recall: Bounds
    exact: bool
    better: bool
    """Whether one metric is shown to be higher, and the other has not fallen."""
    remedy: Remedy | None
    """What would decide it, where it is undecided for lack of reviews."""
    caveats: list[str]
    newly_missed: list[str]
    newly_invalid: list[str]

    def __bool__(self) -> bool:
        """Or `assert decision` would always pass."""
        return self.not_worse

    def __repr__(self) -> str:
        return f"<{self.reviewer}: {self.outcome}, after {self.reviews} of {self.planned} reviews>"


@dataclass(frozen=True)
class Decider:
    question: Question
    current: ReviewerRuns
    """With a record, or a stand-in, for every planned review."""
    baseline: ReviewerRuns
    seed: str
    deterministic: bool = False

    def first_deciding_look(self, reviews: int) -> Look | None:
        """Among the looks at up to `reviews` reviews. Raises if one of them lacks a result."""
        self._require_sound_baseline()
        measured = len(self._sample.subjects)
        for look in looks_at(self._sample.where(slice(reviews)), self._earlier, self.rule):
            if look.outcome != "undecided" or look.reviews == len(self._ordered):
                self._require_alike(look.reviews)
                return look
        if blocked := next((n for n in self.rule.looks if measured < n <= reviews), None):
            raise self._lacking(self._ordered[:blocked])
        return None

    def decide(self) -> Decision:
        look = self.first_deciding_look(len(self._ordered))
        assert look
        # Where more reviews were made than the decision needed, they can overrule a pass.
        *_, last = looks_at(self._sample, self._earlier, self.rule)
        if look.outcome == "not worse" and last.reviews > look.reviews:
            self._require_alike(last.reviews)
            if any(high < -self.rule.margin for _, high in last.bounds):
                look = last._replace(outcome="worse")
            elif last.too_many_lost:
                look = last
        now, then = self._compared(look.reviews)
        precision, recall = map(_bounds, look.differences, look.bounds)
        question, green = self.question, look.outcome == "not worse"
        return Decision(
            reviewer=question.reviewer,
            dataset=self.current.dataset,
            condition=self.current.condition,
            severity=question.severity,
            margin=question.margin,
            alpha=question.alpha,
            outcome=look.outcome,
            not_worse=green,
            reviews=look.reviews,
            planned=len(self._ordered),
            subjects=len(now.subjects),
            unselected=self._unselected,
            precision=precision,
            recall=recall,
            exact=self.rule.exact,
            better=green and _is_better(last) and not (self._unselected or self._varied(now, then)),
            remedy=forecast.remedy(look, self.rule, len(now.subjects), now.runs, then.runs),
            caveats=self._caveats(look, now, then),
            newly_missed=[] if green else newly_missed(now, then),
            newly_invalid=[] if green else newly_invalid(now, then),
        )

    def forecast(self) -> forecast.Forecast:
        self._require_sound_baseline()
        return forecast.expected(self.rule, len(self._wanted), self._earlier)

    @functools.cached_property
    def rule(self) -> Rule:
        planned, question = len(self._ordered), self.question
        # Against a baseline whose own runs differ, there is still noise to allow for.
        exact = self.deterministic and all(
            len(set(map(self._then.counts_of, runs))) == 1 for runs in self._then.subjects.values()
        )
        counts = looks(len(self._wanted), planned, self.deterministic)
        return Rule(question.margin, counts, question.alpha, exact)

    @functools.cached_property
    def _wanted(self) -> set[str]:
        return {record.trial.subject for record in self.current.records}

    @property
    def _unselected(self) -> int:
        return len(self.baseline.subjects.keys() - self._wanted)

    @functools.cached_property
    def _ordered(self) -> list[Record]:
        by_trial = {record.trial: record for record in self._filtered(self.current).records}
        return [by_trial[trial] for trial in review_order(self.seed, by_trial)]

    @functools.cached_property
    def _then(self) -> ReviewerRuns:
        return self._filtered(self.baseline.where(lambda r: r.trial.subject in self._wanted))

    @functools.cached_property
    def _sample(self) -> Sample:
        """Up to the first review without a result. A later one never takes its place."""
        done = itertools.takewhile(lambda r: r.status in ("scored", *_LOST), self._ordered)
        return self._as_sample(list(done))

    @functools.cached_property
    def _earlier(self) -> Sample:
        return self._as_sample([record for record in self._then.records if record.measured])

    def _as_sample(self, records: Sequence[Record]) -> Sample:
        numbers = {subject: number for number, subject in enumerate(self._then.subjects)}
        subjects = [numbers.get(r.trial.subject, -1) if r.measured else -1 for r in records]
        counts = np.array(list(map(self.current.counts_of, records)), dtype=float)
        lost = np.array([record.status in _LOST for record in records], dtype=bool)
        return Sample(
            np.array(subjects, dtype=np.intp), counts.reshape(-1, len(Counts._fields)), lost
        )

    def _filtered(self, side: ReviewerRuns) -> ReviewerRuns:
        if not (lowest := self.question.severity):
            return side
        records = [severity.at_least(lowest, side.condition, record) for record in side.records]
        return replace(side, records=records)

    def _compared(self, reviews: int) -> tuple[ReviewerRuns, ReviewerRuns]:
        """Both sides, on the subjects that the first `reviews` reviews share with the baseline."""
        seen = [r for r in self._ordered[:reviews] if r.trial.subject in self._then.subjects]
        now = replace(self.current, records=sorted(seen, key=lambda record: record.trial))
        return now, self._then.where(lambda record: record.trial.subject in now.subjects)

    def _varied(self, now: ReviewerRuns, then: ReviewerRuns) -> int:
        """On how many subjects a reviewer that is said never to vary did, with no edit to it."""
        if not self.rule.exact:
            return 0
        pairs = ((runs[0], then.subjects[subject][0]) for subject, runs in now.subjects.items())
        return sum(
            new.by.get("reviewer") == old.by.get("reviewer")
            and now.counts_of(new) != then.counts_of(old)
            for new, old in pairs
        )

    def _require_sound_baseline(self) -> None:
        fix, selected = preconditions.NEW_BASELINE, self._then
        preconditions.require_coverage(self._wanted, selected, "the baseline", fix)
        preconditions.require_measured(selected, "The baseline")

    def _require_alike(self, reviews: int) -> None:
        now, then = self._compared(reviews)
        if any(record.status == "scored" for record in now.records):
            preconditions.require_one_judge(now, now.reviewer)
            preconditions.require_alike(now, then, preconditions.NEW_BASELINE)
        if self.question.severity:
            theirs = _findings(self.baseline)
            if theirs and not any(finding.severity for finding in theirs):
                raise EyefulError(
                    "The gate has severity=, but no finding of the baseline has a severity. "
                    f"Baselines of release 0.1.0 left it out. {preconditions.NEW_BASELINE}"
                )
            if old := [r for r in then.records if is_abridged(r) and r.graded(then.condition)]:
                raise EyefulError(
                    f"The gate has severity=, but the baseline has {count(len(old), 'review')} "
                    f"from release 0.1.0, which left it out. {preconditions.NEW_BASELINE}"
                )

    def _lacking(self, needed: Sequence[Record]) -> EyefulError:
        name, size = self.current.reviewer, count(len(needed), "review")
        if errors := [record for record in needed if record.status == "error"]:
            return EyefulError(
                f"The gate needs the first {size} by {name}, and {len(errors)} could not be "
                f"measured. The first: {one_line(errors[0].problem, 300)}"
            )
        lacking = [record for record in needed if record.status in ("missing", "unneeded")]
        stopped = lacking[0].status == "unneeded"
        cause = "their run stopped early" if stopped else "a worker died, or tests were skipped"
        return EyefulError(
            f"The gate needs the first {size} by {name}, and the records of {len(lacking)} are "
            f"lacking: {cause}. Run again to finish them."
        )

    def _caveats(self, look: Look, now: ReviewerRuns, then: ReviewerRuns) -> list[str]:
        seen, caveats = self._ordered[: look.reviews], []
        if lost := sum(record.status in _LOST for record in seen):
            allowance = f", which is over the allowance of {preconditions.ALLOWANCE:.0%}"
            over = f"{allowance}, so the gate cannot pass" if look.too_many_lost else ""
            caveats.append(f"{lost} of {count(len(seen), 'review')} failed or were excluded{over}.")
        if absent := len(self._wanted) - len(self._then.subjects):
            caveats.append(f"The gate left out {count(absent, 'subject')} that the baseline lacks.")
        if self._unselected:
            selected, size = len(self._then.subjects), len(self.baseline.subjects)
            caveats.append(f"Only {selected} of the baseline's {size} subjects were selected.")
        precision, recall = look.differences
        if not precision:
            caveats.append("Precision is undefined, since one side has no finding that counts.")
        if not recall:
            caveats.append("Recall is undefined, since these subjects have no known defect.")
        elif not recall.before:
            caveats.append("The baseline found no defect, so nothing could fall.")
        elif recall.before < self.question.margin:
            caveats.append("The margin is wider than the baseline's recall, so any recall passes.")
        if look.outcome == "undecided" and not self.question.margin:
            caveats.append(
                "Only a deterministic reviewer, or a better one, can pass a margin of 0."
            )
        if self.deterministic and not self.rule.exact:
            caveats.append("The baseline's runs differ, so the decision is not exact.")
        if varied := self._varied(now, then):
            caveats.append(
                f"The same version of {now.reviewer} scored differently on "
                f"{count(varied, 'subject')}. If its answers vary, this decision is unsound: "
                "remove deterministic=True."
            )
        if self.question.severity:
            unrated = [
                f for side in (now, then) for f in _findings(side) if severity.rank_of(f) is None
            ]
            if unrated:
                named = next(
                    (f" such as {one_line(f.severity, 30)!r}," for f in unrated if f.severity), ""
                )
                caveats.append(
                    f"{count(len(unrated), 'finding')} with no known severity,{named} counted."
                )
        return caveats


def _findings(side: ReviewerRuns) -> list[Finding]:
    return [finding for record in side.records for finding, _ in record.graded(side.condition)]


def _bounds(difference: Difference | None, bounds: tuple[float, float]) -> Bounds:
    low, high = (round(bound, 12) for bound in bounds)
    if difference is None:
        return Bounds(None, low, high, None, None)
    value, before, after = (round(x, 12) for x in (difference.value, *difference[:2]))
    return Bounds(value, low, high, before, after)


def _is_better(look: Look) -> bool:
    held = all(each and round(each.value, 12) >= 0 for each in look.differences)
    return held and any(round(low, 12) > 0 for low, _ in look.bounds)
