"""The deciding gate, on records: is a reviewer worse than its baseline by more than a margin?"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Condition, Finding, Question, Record
from pytest_eyeful.stats import forecast, health, preconditions, sequential, severity
from pytest_eyeful.stats.forecast import Remedy
from pytest_eyeful.stats.health import Sign
from pytest_eyeful.stats.looks import looks, review_order
from pytest_eyeful.stats.losses import newly_invalid, newly_missed
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns
from pytest_eyeful.stats.samples import Sample
from pytest_eyeful.stats.sequential import Look, Outcome, Rule, look_at
from pytest_eyeful.store.baselines import is_abridged
from pytest_eyeful.text import count, one_line


class Bounds(Struct, frozen=True):
    """This run − the baseline. For an undefined ratio, `value` is None and the bounds are ±1."""

    value: float | None
    low: float
    high: float
    before: float | None
    after: float | None
    margin: float | None = None
    """The gate's margin, or half of `before` where that is less."""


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
    health: list[Sign] = []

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

    def look_after(self, reviews: int) -> Look:
        """Look at the first `reviews` reviews. Raise if they cannot be compared."""
        self._require_sound_baseline()
        if len(self._sample) < reviews:
            raise self._lacking(self._ordered[:reviews])
        self._require_alike(reviews)
        return look_at(self._sample.where(slice(reviews)), self._earlier, self.rule)

    def decide(self) -> Decision:
        """Decide on all the reviews that the run was to make before it stopped, if it did."""
        made = len(list(itertools.takewhile(lambda r: r.status != "unneeded", self._ordered)))
        later = [reviews for reviews in self.rule.looks if reviews > made]
        look = self.look_after(max(set(self.rule.looks) - set(later), default=self.rule.looks[0]))
        if look.outcome == "undecided" and later:
            raise self._lacking(self._ordered[: later[0]])
        now, then = self._compared(look.reviews)
        precision, recall = map(_bounds, look.metrics)
        question, green = self.question, look.outcome == "not worse"
        if green and (varied := self._varied(now, then)):
            raise EyefulError(
                f"The same version of {now.reviewer} scored differently than in the baseline, on "
                f"{count(varied, 'subject')}. If its answers vary, remove deterministic=True. If "
                "something that it uses has changed, such as a library, make a new baseline."
            )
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
            better=green and _is_better(look) and not self._unselected,
            remedy=forecast.remedy(look, self.rule, len(now.subjects), now.runs, then.runs),
            caveats=self._caveats(look, now, then),
            newly_missed=[] if green else newly_missed(now, then),
            newly_invalid=[] if green else newly_invalid(now, then),
            health=look.health,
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
        return self._filtered(self._selected)

    @functools.cached_property
    def _selected(self) -> ReviewerRuns:
        return self.baseline.where(lambda record: record.trial.subject in self._wanted)

    @functools.cached_property
    def _sample(self) -> Sample:
        """Up to the first review without a result. A later one never takes its place."""
        done = itertools.takewhile(lambda record: record.measured, self._ordered)
        return self._as_sample(list(done))

    @functools.cached_property
    def _earlier(self) -> Sample:
        return self._as_sample([record for record in self._then.records if record.measured])

    def _as_sample(self, records: Sequence[Record]) -> Sample:
        numbers = {subject: number for number, subject in enumerate(self._then.subjects)}
        return health.sample_of(self.current, records, numbers)

    def _filtered(self, side: ReviewerRuns) -> ReviewerRuns:
        side = side.with_exclusions_as_misses()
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
        fix = preconditions.NEW_BASELINE
        preconditions.require_coverage(self._wanted, self._then, "the baseline", fix)
        preconditions.require_measured(self._selected, "The baseline")

    def _require_alike(self, reviews: int) -> None:
        now, then = self._compared(reviews)
        if any(record.status == "scored" for record in now.records):
            preconditions.require_one_judge(now, now.reviewer)
            preconditions.require_alike(now, then, preconditions.NEW_BASELINE)
        if self.question.severity:
            theirs = _findings(self.baseline)
            if theirs and all(severity.rank_of(finding) is None for finding in theirs):
                raise EyefulError(
                    "The gate has severity=, but no finding of the baseline has a severity that "
                    f"is known, such as {' or '.join(severity.LEVELS)}. Have the reviewer use "
                    f"those. {preconditions.NEW_BASELINE}"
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
        if lost := sum(record.status != "scored" for record in seen):
            allowance = f", which is over the allowance of {preconditions.ALLOWANCE:.0%}"
            over = f"{allowance}, so the gate cannot pass" if look.too_many_lost else ""
            caveats.append(f"{lost} of {count(len(seen), 'review')} failed or were excluded{over}.")
        if absent := len(self._wanted) - len(self._then.subjects):
            caveats.append(f"The gate left out {count(absent, 'subject')} that the baseline lacks.")
        if self._unselected:
            selected, size = len(self._then.subjects), len(self.baseline.subjects)
            caveats.append(f"Only {selected} of the baseline's {size} subjects were selected.")
        precision, recall = (each.difference for each in look.metrics)
        if not precision:
            caveats.append("Precision is undefined, since one side has no finding that counts.")
        elif (whole := look.whole_precision.difference) and whole.after != precision.after:
            caveats.append(
                f"One review adds at most {health.flood_level(self._earlier)} unconfirmed findings "
                f"to this precision. With floods counted in full, it was {whole.before:.1%} and is "
                f"{whole.after:.1%}."
            )
        if not recall:
            caveats.append("Recall is undefined, since these subjects have no known defect.")
        elif not recall.before:
            caveats.append("The baseline found no defect, so nothing could fall.")
        if all(record.origin in ("cache", "old cache") for record in seen):
            caveats.append("No model was called for these reviews: all came from the cache.")
        if look.outcome == "undecided" and not self.question.margin:
            caveats.append(
                "Only a deterministic reviewer, or a better one, can pass a margin of 0."
            )
        if self.deterministic and not self.rule.exact:
            caveats.append("The baseline's runs differ, so the decision is not exact.")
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


def _bounds(found: sequential.Bounds) -> Bounds:
    low, high, margin = (round(x, 12) for x in (found.low, found.high, found.margin))
    if not (change := found.difference):
        return Bounds(None, low, high, None, None, margin)
    value, before, after = (round(x, 12) for x in (change.value, change.before, change.after))
    return Bounds(value, low, high, before, after, margin)


def _is_better(look: Look) -> bool:
    held = all(each.difference and round(each.difference.value, 12) >= 0 for each in look.metrics)
    return held and any(round(each.low, 12) > 0 for each in look.metrics)
