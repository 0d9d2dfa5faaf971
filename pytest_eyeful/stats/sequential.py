"""The deciding gate's sequential test, on counts alone. docs/statistics.md has the method."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from pytest_eyeful.stats.metrics import PRECISION, RECALL, Counts, Metric
from pytest_eyeful.stats.preconditions import ALLOWANCE
from pytest_eyeful.stats.resampling import Array

Outcome = Literal["not worse", "worse", "undecided"]

GATED = (PRECISION, RECALL)
GUARD = 3
"""Reviews that all agree have no variance. Their spread is as if this many had differed."""
_ROUNDING = 1e-9
_GRID = 401


@dataclass(frozen=True)
class Sample:
    """Reviews, in the order in which they are looked at."""

    subjects: NDArray[np.intp]
    """Each review's subject, as a number from 0. Reviews that cannot be used have -1."""
    counts: Array
    """Each review's `Counts`."""
    lost: NDArray[np.bool_]
    """Whether each review failed or was excluded."""

    def where(self, kept: "slice | NDArray[np.bool_]") -> "Sample":
        return Sample(self.subjects[kept], self.counts[kept], self.lost[kept])

    def terms(self, metric: Metric) -> tuple[Array, Array]:
        hits, sizes = metric.terms(Counts(*self.counts.T))
        return np.asarray(hits), np.asarray(sizes)


@dataclass(frozen=True)
class Rule:
    margin: float
    looks: tuple[int, ...]
    alpha: float = 0.05
    exact: bool = False
    """Whether neither side varies from run to run."""

    @property
    def below(self) -> tuple[float, ...]:
        """For each look, how many spreads under the estimate the lower bound lies."""
        return critical_values(self.looks, self.alpha)

    @property
    def above(self) -> tuple[float, ...]:
        """Either metric can fail the gate, so each has half of alpha."""
        return critical_values(self.looks, self.alpha / len(GATED))


class Difference(NamedTuple):
    """Of one metric, on the subjects reviewed so far."""

    before: float
    after: float
    variance: float
    step: float
    """What one review that differs would change."""

    @property
    def value(self) -> float:
        return self.after - self.before

    @property
    def spread(self) -> float:
        return math.sqrt(self.variance + GUARD * self.step**2)


class Look(NamedTuple):
    reviews: int
    outcome: Outcome
    differences: tuple[Difference | None, ...]
    """One for each of `GATED`. None where a ratio is undefined."""
    bounds: tuple[tuple[float, float], ...]
    too_many_lost: bool


def looks_at(current: Sample, baseline: Sample, rule: Rule) -> Iterator[Look]:
    """Each look that `current` is long enough for. The first that decides is the decision."""
    for reviews, below, above in zip(rule.looks, rule.below, rule.above, strict=True):
        if reviews > len(current.subjects):
            return
        seen = current.where(slice(reviews))
        differences = tuple(difference(metric, seen, baseline) for metric in GATED)
        bounds = tuple(_bounds(each, below, above, rule.exact) for each in differences)
        too_many_lost = bool(seen.lost.mean() > ALLOWANCE)
        clear = all(low > _ROUNDING - rule.margin or low > -_ROUNDING for low, _ in bounds)
        outcome: Outcome = "undecided"
        if clear and not too_many_lost:
            outcome = "not worse"
        elif not clear and any(high < -_ROUNDING for _, high in bounds):
            outcome = "worse"
        yield Look(reviews, outcome, differences, bounds, too_many_lost)


def difference(metric: Metric, current: Sample, baseline: Sample) -> Difference | None:
    current = current.where(current.subjects >= 0)
    reviewed = np.unique(current.subjects)
    now = Residuals.of(metric, current, reviewed)
    then = Residuals.of(metric, baseline.where(np.isin(baseline.subjects, reviewed)), reviewed)
    if not now or not then:
        return None
    if now.runs.max() > 1 and then.runs.min() > 1:
        within = now.variances[now.runs > 1].mean()
        variance = float((within / now.runs + then.variances / then.runs).sum())
    elif len(reviewed) > 1:
        variance = (
            float(((now.means - then.means) ** 2).sum()) * len(reviewed) / (len(reviewed) - 1)
        )
    else:
        variance = math.inf
    step = typical_hits(metric, baseline) / current.terms(metric)[1].sum()
    return Difference(then.ratio, now.ratio, variance, float(step))


def typical_hits(metric: Metric, sample: Sample) -> float:
    """How many hits are lost together when a review that had some goes wrong."""
    hits = sample.terms(metric)[0]
    return float((hits**2).sum() / hits.sum()) if hits.any() else 1.0


class Residuals(NamedTuple):
    """One side's pooled ratio, and how far each subject's runs pull it."""

    ratio: float
    runs: Array
    means: Array
    variances: Array

    @classmethod
    def of(cls, metric: Metric, sample: Sample, subjects: NDArray[np.intp]) -> "Residuals | None":
        """`subjects` are the distinct ones of `sample`, sorted. None where there is no ratio."""
        place = np.searchsorted(subjects, sample.subjects)
        runs = np.bincount(place).astype(np.float64)
        hits, sizes = sample.terms(metric)
        if not (size := (sizes / runs[place]).sum()):
            return None
        ratio = (hits / runs[place]).sum() / size
        residuals = (hits - ratio * sizes) / size
        means = np.bincount(place, residuals) / runs
        squares = np.bincount(place, (residuals - means[place]) ** 2)
        return cls(float(ratio), runs, means, squares / np.maximum(runs - 1, 1))


def _bounds(
    found: Difference | None, below: float, above: float, exact: bool
) -> tuple[float, float]:
    if found is None:
        return -1.0, 1.0
    spread = 0.0 if exact else found.spread
    return max(-1.0, found.value - below * spread), min(1.0, found.value + above * spread)


@functools.cache
def critical_values(looks: tuple[int, ...], alpha: float) -> tuple[float, ...]:
    """Those that Brownian motion has crossed, by each look, with alpha times its share of reviews.

    The density of the paths that have not crossed yet is carried from look to look on a grid.
    """
    times = np.array(looks) / looks[-1]
    places, weights, values = np.zeros(1), np.ones(1), []
    for time, step in zip(times, np.diff(times, prepend=0), strict=True):
        spread, low, high = math.sqrt(step), -10.0, 10.0
        for _ in range(40):
            bound = (low + high) / 2
            crossing = weights @ special.ndtr((places - bound) / spread)
            low, high = (bound, high) if crossing > alpha * step else (low, bound)
        values.append(bound / math.sqrt(time))
        edges = np.linspace(-6 * math.sqrt(time), bound, _GRID)
        weights = weights @ np.diff(special.ndtr((edges - places[:, None]) / spread))
        places = (edges[1:] + edges[:-1]) / 2
    return tuple(values)
