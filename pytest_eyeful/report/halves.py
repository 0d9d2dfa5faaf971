"""Chooses on the dev half, and checks on the test half: a cut-off, and any gain."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from pytest_eyeful.figures.cutoffs import Cutoff, Level, sweep
from pytest_eyeful.figures.metrics import F1, PRECISION, RECALL, Counts, Metric
from pytest_eyeful.figures.resampling import Interval, difference
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.gate.comparison import BASELINE
from pytest_eyeful.gate.losses import is_same_subject
from pytest_eyeful.grouping import grouped
from pytest_eyeful.store.records import fullest
from pytest_eyeful.subjects.halves import halves_of

FEWEST_SUBJECTS = 10
"""A half with fewer is neither chosen on nor reported on."""


class Halves(NamedTuple):
    """One reviewer's reviews. A half that the run lacks has no records."""

    dev: ReviewerRuns
    test: ReviewerRuns


class Suggestion(Struct, frozen=True):
    dev_subjects: int
    test_subjects: int
    level: dict[str, str | float] | None = None
    """The gate's argument with the best F1 on dev. It is None if none beats posting everything."""
    before: Cutoff | None = None
    after: Cutoff | None = None
    f1_gain: Interval | None = None
    """These three are measured on test alone."""

    @property
    def is_worth_trying(self) -> bool:
        return bool(self.level) and (not self.f1_gain or (self.f1_gain.value or 0) > 0)


class Overfit(Struct, frozen=True):
    """A real gain on dev, of which under half is left on test."""

    dataset: str
    reviewer: str
    against: str
    metric: str
    dev: Interval
    test: Interval


def halves(side: ReviewerRuns, sides: Sequence[ReviewerRuns]) -> Halves:
    """Pair a half with its other half among `sides`, or divide a whole as `split` would."""
    other = _other_half(side, sides) or side.where(lambda _: False)
    if any(record.for_tuning for record in side.records):
        return Halves(side.needed, other.needed)
    if side.dataset.endswith("-test"):
        return Halves(other.needed, side.needed)
    reviews = grouped(side.records, lambda record: record.trial.subject)
    members = {
        r.trial.subject: (r.trial.project, [d.path for d in r.defects if d.path and not d.labelled])
        for r in map(fullest, reviews.values())
    }
    placed = halves_of(members)
    dev = side.needed.where(lambda record: placed[record.trial.subject] == "dev")
    return Halves(dev, side.needed.where(lambda record: placed[record.trial.subject] == "test"))


def suggest(dev: ReviewerRuns, test: ReviewerRuns) -> Suggestion:
    sizes = len(dev.subjects), len(test.subjects)
    if len(dev.subjects) < FEWEST_SUBJECTS:
        return Suggestion(*sizes)
    # Of equals, the first wins, which leaves out least.
    scores = {None: _f1(dev.totals.values())} | {p.level: _f1(p.totals) for p in sweep(dev)}
    if not (best := max(scores, key=scores.__getitem__)):
        return Suggestion(*sizes)
    if len(test.subjects) < FEWEST_SUBJECTS:
        return Suggestion(*sizes, {best.by: best.at})
    before, after = sweep(test, [Level("confidence", 0), best])
    gain = difference(after.totals, before.totals, F1.statistic)
    return Suggestion(*sizes, {best.by: best.at}, before.measured(), after.measured(), gain)


def overfits(sides: Sequence[ReviewerRuns], baseline: Sequence[ReviewerRuns]) -> Iterator[Overfit]:
    """Set each reviewer against the others and its baseline, where both halves were run apart."""
    tuned = {side.dataset for side in sides for record in side.records if record.for_tuning}
    ours, earlier = (
        [Halves(s, rest) for s in own if s.dataset in tuned and (rest := _other_half(s, own))]
        for own in (sides, baseline)
    )
    rivals = [(a, b, b.dev.reviewer) for a, b in itertools.permutations(ours, 2)]
    rivals += [(a, b, BASELINE) for a in ours for b in earlier if a.dev.reviewer == b.dev.reviewer]
    for (a, b, against), metric in itertools.product(rivals, (PRECISION, RECALL)):
        if (a.dev.dataset, a.dev.rule) != (b.dev.dataset, b.dev.rule):
            continue
        dev, test = _gain(a.dev, b.dev, metric), _gain(a.test, b.test, metric)
        is_missing = test.value is not None and test.value < (dev.value or 0) / 2
        if (dev.low or 0) > 0 and is_missing and (test.low or 0) <= 0:
            yield Overfit(a.dev.dataset, a.dev.reviewer, against, metric.name, dev, test)


def _other_half(side: ReviewerRuns, sides: Sequence[ReviewerRuns]) -> ReviewerRuns | None:
    stem, _, half = side.dataset.rpartition("-")
    others = {"dev": ["test"], "tune": ["test"], "test": ["dev", "tune"]}.get(half, [])
    wanted = [(f"{stem}-{other}", side.rule, side.reviewer) for other in others]
    return next((s for s in sides if (s.dataset, s.rule, s.reviewer) in wanted), None)


def _f1(totals: Iterable[Counts]) -> float:
    valid, reported, found, known = Counts.total(totals)
    return 2 * valid * found / (valid * known + found * reported or 1)


def _gain(a: ReviewerRuns, b: ReviewerRuns, metric: Metric) -> Interval:
    shared = [
        name
        for name, runs in a.subjects.items()
        if name in b.subjects and is_same_subject(runs[0], b.subjects[name][0])
    ]
    ours, theirs = ([side.totals[name] for name in shared] for side in (a, b))
    return difference(ours, theirs, metric.statistic)
