"""What a gate can be expected to decide, and what it would take to decide more."""

import math

import numpy as np
from msgspec import Struct

from pytest_eyeful.stats.metrics import Metric
from pytest_eyeful.stats.resampling import Array, normal_quantile
from pytest_eyeful.stats.sequential import (
    GATED,
    GUARD,
    Difference,
    Look,
    Residuals,
    Rule,
    Sample,
    typical_hits,
)

DEEP_BASELINE = 10
"""The runs that a baseline should have."""
_CONFIDENCE = normal_quantile(0.9)
_ASSUMED_VARIANCE = 0.05
"""That of one review of a reviewer whose reruns disagree on one defect in ten."""
_PATHS = 4000


class Forecast(Struct, frozen=True):
    """For a reviewer that has not changed."""

    margin: float
    """The smallest margin that it would clear nine times in ten."""
    green: float
    """Its chance of "not worse" at the gate's own margin."""
    reviews: int
    assumed: bool
    """Whether the baseline is absent or has single runs, so that its noise had to be assumed."""


class Remedy(Struct, frozen=True):
    """Each of these alone would probably decide an undecided gate."""

    margin: float
    runs: int
    baseline_runs: int
    """Goes with `runs`."""
    subjects: int


def expected(rule: Rule, subjects: int, baseline: Sample | None) -> Forecast:
    if rule.exact:
        return Forecast(0.0, 1.0, rule.looks[-1], assumed=False)
    depths = np.unique(baseline.subjects, return_counts=True)[1] if baseline else [DEEP_BASELINE]
    depth, looks = int(min(depths)), np.array(rule.looks, dtype=float)
    measured = baseline if depth > 1 else None
    passes = looks / subjects
    whole = np.floor(passes)
    # The mean of 1 / runs over the subjects, some of which have one run more than the rest.
    inverse_runs = np.where(
        passes < 1, 1, (passes - whole) / (whole + 1) + (1 + whole - passes) / np.maximum(whole, 1)
    )
    shares = (inverse_runs + 1 / depth) / np.minimum(passes, 1)
    below, above = np.array(rule.below), np.array(rule.above)
    random = np.random.RandomState(1)
    margins, clear, worse = [], True, False
    for metric in GATED:
        variance, step = _noise(metric, measured, subjects)
        spreads = np.sqrt(variance * shares + GUARD * (step / passes) ** 2)
        values = math.sqrt(variance) * _estimates(shares, random)
        margins.append((below[-1] + _CONFIDENCE) * spreads[-1])
        clear &= values - below * spreads > -rule.margin
        worse |= values + above * spreads < 0
    decided = np.array(clear | worse)
    decided[:, -1] = True
    ends = decided.argmax(axis=1)
    green = np.asarray(clear)[np.arange(_PATHS), ends].mean()
    return Forecast(min(1.0, max(margins)), float(green), round(looks[ends].mean()), not measured)


def remedy(look: Look, rule: Rule, subjects: int, runs: int, baseline_runs: int) -> Remedy | None:
    """None where more reviews would not help, or are not needed."""
    known = [each for each in look.differences if each and math.isfinite(each.variance)]
    if look.outcome != "undecided" or look.too_many_lost or len(known) < len(GATED):
        return None
    to_clear = max(_growth(each, rule.margin + each.value, rule.below[-1]) for each in known)
    to_fail = min(_growth(each, -each.value, rule.above[-1]) for each in known)
    if math.isinf(growth := max(min(to_clear, to_fail), 1.01)):
        return None
    lowest = min(low for low, _ in look.bounds)
    return Remedy(
        math.floor(1 - 100 * lowest) / 100,
        math.ceil(growth * runs),
        max(math.ceil(growth * baseline_runs), DEEP_BASELINE),
        math.ceil(growth * subjects),
    )


def _noise(metric: Metric, baseline: Sample | None, subjects: int) -> tuple[float, float]:
    """The variance of one pass over the subjects, and what one differing review changes in it."""
    runs = baseline and Residuals.of(metric, baseline, np.unique(baseline.subjects))
    if not baseline or not runs:
        return _ASSUMED_VARIANCE / subjects, 1 / subjects
    size = baseline.terms(metric)[1].mean() * subjects
    return float(runs.variances.sum()), typical_hits(metric, baseline) / size


def _estimates(variances: Array, random: np.random.RandomState) -> Array:
    """Paths of an estimate of zero, which has these variances as the reviews come in."""
    information = 1 / variances
    steps = random.standard_normal((_PATHS, len(variances)))
    return np.asarray(
        (steps * np.sqrt(np.diff(information, prepend=0))).cumsum(axis=1) / information
    )


def _growth(difference: Difference, gap: float, critical: float) -> float:
    """How many times the reviews would keep a bound within `gap` of the estimate.

    It solves variance / k + GUARD · step² / k² = (gap / z)² for k.
    """
    if gap <= 1e-9:
        return math.inf
    allowed, half = (gap / (critical + _CONFIDENCE)) ** 2, difference.variance / 2
    return (half + math.sqrt(half**2 + allowed * GUARD * difference.step**2)) / allowed
