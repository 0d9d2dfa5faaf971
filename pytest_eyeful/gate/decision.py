"""The deciding gate, on records: is a reviewer worse than its baseline by more than a margin?"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.gate import forecast, health, preconditions
from pytest_eyeful.gate.comparison import BASELINE, Comparison
from pytest_eyeful.gate.health import Sign
from pytest_eyeful.gate.looks import looks, review_order
from pytest_eyeful.gate.sequential import Bounds, Look, Ruling, SequentialTest
from pytest_eyeful.gate.spec import GateSpec, margins_of
from pytest_eyeful.model import ALLOWANCE, Condition, Record
from pytest_eyeful.ratings import rank_of
from pytest_eyeful.text import count, one_line


class Movement(Struct, frozen=True):
    """This run − the baseline. For an undefined ratio, `value` is None and the bounds are ±1.

    For false alarms and cost it is a share of `before`, and `value` is None if that is zero.
    """

    value: float | None
    low: float
    high: float
    before: float | None
    after: float | None
    margin: float
    """The gate's `max_rise`, or its margin, or half of `before` where that is less."""


class Decision(Struct, frozen=True, kw_only=True):
    reviewer: str
    dataset: str
    condition: Condition
    against: str = BASELINE
    severity: str | None
    confidence: float | None = None
    margin: float | dict[str, float]
    alpha: float
    outcome: Ruling
    not_worse: bool
    reviews: int
    """How many reviews it rests on."""
    planned: int
    subjects: int
    """How many subjects those reviews could be compared on."""
    unselected: int = 0
    """How many of the baseline's subjects this run left out, as with -k."""
    precision: Movement
    recall: Movement
    false_alarms: Movement | None = None
    cost: Movement | None = None
    exact: bool
    better: bool
    """Whether one metric is shown to be higher, and the other has not fallen."""
    remedy: forecast.Remedy | None
    """What would decide it, where it is undecided for lack of reviews."""
    caveats: list[str]
    newly_missed: list[str]
    newly_invalid: list[str]
    health: list[Sign] = []

    def __bool__(self) -> bool:
        """Make `assert decision` mean `assert decision.not_worse`."""
        return self.not_worse

    def __repr__(self) -> str:
        return f"<{self.reviewer}: {self.outcome}, after {self.reviews} of {self.planned} reviews>"


@dataclass(frozen=True)
class Decider:
    spec: GateSpec
    comparison: Comparison
    seed: str
    """It sets the order of the reviews."""
    deterministic: bool = False

    def look_after(self, reviews: int) -> Look:
        """Look at the first `reviews` reviews. Raise if they cannot be compared."""
        comparison, seen = self.comparison, self._ordered[:reviews]
        preconditions.require_coverage(comparison)
        preconditions.require_results(seen, self.spec.reviewer)
        preconditions.require_alike(comparison.of_only(seen))
        preconditions.require_ratings(comparison)
        if self.spec.confidence:
            preconditions.require_scale(seen, self.spec.reviewer)
        if "cost" in self.spec.max_rise:
            preconditions.require_prices(comparison, seen)
        sample = comparison.sample(map(comparison.as_gated, seen))
        return self.test.look_at(sample, comparison.baseline_sample)

    def decide(self) -> Decision:
        """Decide on all the reviews that the run was to make before it stopped, if it did."""
        made = len(list(itertools.takewhile(lambda r: r.status != "unneeded", self._ordered)))
        counts, spec = self.test.looks, self.spec
        look = self.look_after(max((n for n in counts if n <= made), default=counts[0]))
        if look.outcome == "undecided" and look.reviews < counts[-1]:
            needed = self._ordered[: counts[counts.index(look.reviews) + 1]]
            preconditions.require_results(needed, spec.reviewer)
        seen = self.comparison.of_only(self._ordered[: look.reviews])
        now, is_green = seen.now, look.outcome == "not worse"
        if is_green and self.test.exact and not spec.against:
            _require_steady(seen)
        return Decision(
            reviewer=spec.reviewer,
            dataset=now.dataset,
            condition=now.condition,
            against=seen.against,
            severity=spec.severity,
            confidence=spec.confidence,
            margin=spec.margin,
            alpha=spec.alpha,
            outcome=look.outcome,
            not_worse=is_green,
            reviews=look.reviews,
            planned=counts[-1],
            subjects=len(now.subjects),
            unselected=self._unselected,
            precision=_movement(look.precision),
            recall=_movement(look.recall),
            **{name: _risen(bounds) for name, bounds in look.rises.items()},
            exact=self.test.exact,
            better=is_green and _is_better(look) and not self._unselected,
            remedy=forecast.remedy(look, self.test, len(now.subjects), now.runs, seen.then.runs),
            caveats=[*self._on_coverage(look, seen), *self._on_figures(look, seen)],
            newly_missed=[] if is_green else seen.losses.newly_missed,
            newly_invalid=[] if is_green else seen.losses.newly_invalid,
            health=look.health,
        )

    @cached_property
    def test(self) -> SequentialTest:
        spec, then = self.spec, self.comparison.then
        # Against a baseline whose own runs differ, there is still noise to allow for.
        is_exact = self.deterministic and all(
            len(set(map(then.counts_of, runs))) == 1 for runs in then.subjects.values()
        )
        counts = looks(len(self.comparison.wanted), len(self._ordered), self.deterministic)
        return SequentialTest(spec.margin, counts, spec.alpha, is_exact, spec.max_rise)

    @cached_property
    def _ordered(self) -> list[Record]:
        by_trial = {record.trial: record for record in self.comparison.current.records}
        return [by_trial[trial] for trial in review_order(self.seed, by_trial)]

    @property
    def _unselected(self) -> int:
        return len(self.comparison.baseline.subjects.keys() - self.comparison.wanted)

    def _on_coverage(self, look: Look, seen: Comparison) -> Iterator[str]:
        whole, records = self.comparison, seen.current.records
        if lost := sum(record.status != "scored" for record in records):
            allowance = f", which is over the allowance of {ALLOWANCE:.0%}, so the gate cannot pass"
            over = allowance if look.too_many_lost else ""
            yield f"{lost} of {count(len(records), 'review')} failed or were excluded{over}."
        if causes := [cause for r in records if r.review for cause in r.review.unposted]:
            yield f"{count(len(causes), 'post')} would not have reached GitHub. One: {causes[0]}."
        if absent := len(whole.wanted) - len(whole.then.subjects):
            yield f"The gate left out {count(absent, 'subject')} that {whole.against} lacks."
        if self._unselected:
            selected, size = len(whole.then.subjects), len(whole.baseline.subjects)
            yield f"Only {selected} of {whole.against}'s {size} subjects were selected."
        if all(record.is_from_cache for record in records):
            yield "No model was called for these reviews: all came from the cache."
        elif any(r.calls[1] for r in records) and not any(r.calls[0] for r in records):
            yield (
                "No model was called for these reviews: every answer was replayed. So a change "
                "in the model, or in how long it takes, could not show."
            )

    def _on_figures(self, look: Look, seen: Comparison) -> Iterator[str]:
        precision, recall = (each.difference for each in look.metrics)
        if not precision:
            yield "Precision is undefined, since one side has no finding that counts."
        elif (whole := look.whole_precision.difference) and whole.after != precision.after:
            level = health.flood_level(self.comparison.baseline_sample)
            yield (
                f"One review adds at most {level} unconfirmed findings to this precision. With "
                f"floods counted in full, it was {whole.before:.1%} and is {whole.after:.1%}."
            )
        if not recall:
            yield "Recall is undefined, since these subjects have no known defect."
        elif not recall.before:
            yield f"No defect was found by {seen.against}, so nothing could fall."
        if look.outcome == "undecided" and not all(margins_of(self.spec.margin).values()):
            yield "Only a deterministic reviewer, or a better one, can pass a margin of 0."
        if self.deterministic and not self.test.exact:
            yield "The baseline's runs differ, so the decision is not exact."
        for side, of in ((seen.now, ""), (seen.then, f" of {seen.against}")) * bool(seen.severity):
            graded = (pair for record in side.records for pair in record.graded(side.condition))
            if words := [f.severity for f, _ in graded if rank_of(f) is None]:
                named = next((f", such as {one_line(word, 30)!r}," for word in words if word), "")
                yield f"{count(len(words), 'finding')}{of} with no known severity{named} counted."
        if unsure := int(seen.sample(seen.now.records).tally.unsure.sum()):
            yield f"{count(unsure, 'finding')} with no confidence counted."


def _require_steady(seen: Comparison) -> None:
    """Refuse a reviewer that is said never to vary, and that did so with no edit."""
    now, then = seen.now, seen.then
    if varied := sum(
        "reviewer" in new.by
        and new.by["reviewer"] == old.by.get("reviewer")
        and now.counts_of(new) != then.counts_of(old)
        for subject, (new, *_) in now.subjects.items()
        for old in then.subjects[subject][:1]
    ):
        raise EyefulError(
            f"The same version of {now.reviewer} scored differently than in the baseline, on "
            f"{count(varied, 'subject')}. If its answers vary, remove deterministic=True. If "
            "something that it uses has changed, such as a library, make a new baseline."
        )


def _movement(found: Bounds) -> Movement:
    low, high, margin = (round(x, 12) for x in (found.low, found.high, found.margin))
    if not (change := found.difference):
        return Movement(None, low, high, None, None, margin)
    value, before, after = (round(x, 12) for x in (change.value, change.before, change.after))
    return Movement(value, low, high, before, after, margin)


def _risen(found: Bounds) -> Movement:
    change = found.difference
    assert change
    value, low, high = (round(-x, 12) + 0.0 for x in (found.value, found.high, found.low))
    before, after = round(change.before, 12), round(change.after, 12)
    return Movement(value if before else None, low, high, before, after, found.margin)


def _is_better(look: Look) -> bool:
    held = all(each.difference and round(each.difference.value, 12) >= 0 for each in look.metrics)
    return held and any(round(each.low, 12) > 0 for each in look.metrics)
