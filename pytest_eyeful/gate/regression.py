"""Did a metric drop? The permutation test within subjects, and what it could have seen."""

import math

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures.metrics import Counts, Metric
from pytest_eyeful.figures.resampling import bootstrap, difference, normal_quantile, permutation
from pytest_eyeful.gate import health, power
from pytest_eyeful.gate.comparison import Comparison
from pytest_eyeful.gate.samples import Paired
from pytest_eyeful.model import Condition

LARGE_DROP = 0.1
"""A drop over this, or over half of the earlier figure, is a regression even if unproved."""
_LARGE_RISE = 1 / 3
"""A rise in a sign of bad health over this fails `compare` even if unproved."""
NO_REAL_CHANCE = 0.2
"""A pass is inconclusive when only a drop larger than this would have been caught."""


class MetricChange(Struct, frozen=True):
    """The change in a metric: current − earlier."""

    dataset: str
    reviewer: str
    condition: Condition
    metric: str
    against: str
    subjects: int
    uncompared: int
    """Subjects of this run that the other side lacks."""
    before: float
    after: float
    value: float
    low: float
    high: float
    p: float
    alpha: float
    tolerance: float
    regressed: bool
    detectable: float
    """The smallest drop that would be caught with 80% power."""
    inconclusive: bool
    runs_for_5_points: int
    subjects_for_5_points: int
    newly_missed: list[str]
    newly_invalid: list[str]

    @property
    def fell(self) -> bool:
        """Whether a drop is worth showing, even if the test let it pass."""
        return self.regressed or self.high < -self.tolerance

    def __repr__(self) -> str:
        return f"<{self.metric} {self.value:+.3f}, p={self.p:.3g}>"


def change_in(
    comparison: Comparison, metric: Metric, alpha: float, tolerance: float
) -> MetricChange:
    current, earlier = comparison.now, comparison.then
    statistic = metric.statistic
    subjects = list(current.subjects)
    ours, theirs = (
        [[side.counts_of(run) for run in side.subjects[subject]] for subject in subjects]
        for side in (current, earlier)
    )
    rows_now, rows_then = (
        [[sum(column) for column in zip(*runs, strict=True)] for runs in side]
        for side in (ours, theirs)
    )
    interval = difference(rows_now, rows_then, statistic)
    if interval.value is None or interval.low is None or interval.high is None:
        raise EyefulError(
            f"The {metric.name} of {current.reviewer} is undefined on the shared subjects: "
            "they have no known defect, or one side has no finding."
        )
    test = permutation(ours, theirs, statistic)
    before = bootstrap(rows_then, statistic).value or 0.0
    columns = [Counts._fields.index(name) for name in metric.denominators]
    units = min(sum(row[c] for row in rows) for rows in (rows_now, rows_then) for c in columns)
    detectable = power.detectable(test.spread, units, alpha, tolerance)
    growth = power.growth_needed(test.spread, units, alpha)
    drop = -interval.value - 1e-12
    regressed = drop > tolerance and (test.p <= alpha or drop > min(LARGE_DROP, before / 2))
    too_weak = detectable > min(before, max(NO_REAL_CHANCE, 2 * tolerance))
    return MetricChange(
        dataset=current.dataset,
        reviewer=current.reviewer,
        condition=current.condition,
        metric=metric.name,
        against=comparison.against,
        subjects=len(subjects),
        uncompared=len(comparison.wanted) - len(subjects),
        before=before,
        after=before + interval.value,
        value=interval.value,
        low=interval.low,
        high=interval.high,
        p=test.p,
        alpha=alpha,
        tolerance=tolerance,
        regressed=regressed,
        detectable=detectable,
        inconclusive=not regressed and too_weak,
        runs_for_5_points=math.ceil(growth * min(current.runs, earlier.runs)),
        subjects_for_5_points=math.ceil(growth * len(subjects)),
        newly_missed=comparison.losses.newly_missed,
        newly_invalid=comparison.losses.newly_invalid,
    )


def require_healthy(comparison: Comparison, alpha: float) -> None:
    now, then = comparison.sample(comparison.now.records), comparison.baseline_sample
    critical = normal_quantile(1 - alpha * health.SHARE_OF_ALPHA)
    signs = health.check(Paired(now, then), health.flood_level(then), _LARGE_RISE, critical)
    if risen := [str(sign) for sign in signs if sign.state != "steady"]:
        raise EyefulError(f"{comparison.now.reviewer} has more {' and '.join(risen)}.")
