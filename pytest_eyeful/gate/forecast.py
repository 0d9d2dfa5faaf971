"""What a gate can be expected to decide, and what it would take to decide more."""

import math
from collections import Counter

import numpy as np
from msgspec import Struct

from pytest_eyeful.figures.resampling import Array, normal_quantile
from pytest_eyeful.gate.health import flood_level
from pytest_eyeful.gate.samples import GUARD, Difference, Residuals, Sample, Terms, typical_hits
from pytest_eyeful.gate.sequential import RISING, Look, SequentialTest, gated_ratios
from pytest_eyeful.gate.spec import MAY_FALL

BASELINE_RUNS = 3
"""The runs that a baseline should have."""
_CONFIDENCE = normal_quantile(0.9)
_ASSUMED_VARIANCE = 0.05
"""The variance of one review by a reviewer whose reruns disagree on one defect in ten."""
_PATHS = 4000


class Forecast(Struct, frozen=True):
    """What to expect of a reviewer that has not changed."""

    margin: float | None
    """The smallest margin that it would clear nine times in ten, if a gate allows one so wide."""
    green: float
    """Its chance of "not worse" at the gate's own margin."""
    reviews: int
    assumed: bool
    """Whether the baseline is absent or has single runs, so that its noise had to be assumed."""


class Remedy(Struct, frozen=True):
    """Each of these alone would probably decide an undecided gate."""

    margin: float | None
    """It is None where it would be over half of the baseline's figure."""
    runs: int
    baseline_runs: int
    """Goes with `runs`."""
    subjects: int


def expected(
    test: SequentialTest, subjects: int, other: Sample | int, *, may_stop: bool = True
) -> Forecast:
    """`other` is the baseline, or else the number of runs that the other side will have."""
    if test.exact:
        return Forecast(0.0, 1.0, test.looks[-1], assumed=False)
    baseline = None if isinstance(other, int) else other
    depth = other if isinstance(other, int) else min(Counter(other.subjects).values())
    measured, looks = baseline if depth > 1 else None, np.array(test.looks, dtype=float)
    passes = looks / subjects
    whole = np.floor(passes)
    # The mean of 1 / runs over the subjects, some of which have one run more than the rest.
    inverse_runs = np.where(
        passes < 1, 1, (passes - whole) / (whole + 1) + (1 + whole - passes) / np.maximum(whole, 1)
    )
    shares = (inverse_runs + 1 / depth) / np.minimum(passes, 1)
    below, above = np.array(test.below), np.array(test.above)
    random = np.random.RandomState(1)
    margins, clear, worse, is_allowed = [], True, False, True
    ratios = gated_ratios(flood_level(baseline) if baseline else math.inf)
    rising = {name: RISING[name] for name in test.max_rise if measured}
    for name, terms in (dict(zip(MAY_FALL, ratios, strict=True)) | rising).items():
        variance, step = _noise(terms, measured, subjects)
        spreads = np.sqrt(variance * shares + GUARD * (step / passes) ** 2)
        values = math.sqrt(variance) * _estimates(shares, random)
        figure = then.ratio if baseline and (then := Residuals.of(terms, baseline)) else 1.0
        if name in rising:
            margin = test.max_rise[name] * figure or math.inf
        else:
            margin = test.margin_of(name, figure)
            margins.append((below[-1] + _CONFIDENCE) * spreads[-1])
            is_allowed &= margins[-1] <= figure / 2
        clear &= values - below * spreads > -margin
        worse |= (values + above * spreads < 0) & (values < -margin)
    if baseline:
        clear &= ~np.array([test.is_early(look, baseline) for look in test.looks])
    decided = np.array(clear | worse) & may_stop
    decided[:, -1] = True
    ends = decided.argmax(axis=1)
    green = np.asarray(clear)[np.arange(_PATHS), ends].mean()
    widest = max(margins) if is_allowed else None
    return Forecast(widest, float(green), round(looks[ends].mean()), not measured)


def remedy(
    look: Look, test: SequentialTest, subjects: int, runs: int, baseline_runs: int
) -> Remedy | None:
    """Return None where more reviews would not help, or are not needed."""
    unclear = [each for each in (*look.metrics, look.whole_precision) if not each.is_clear]
    known = [(d, each) for each in unclear if (d := each.difference) and d.variance < math.inf]
    is_sick = look.too_many_lost or any(sign.state != "steady" for sign in look.health)
    is_sick |= not all(each.is_clear for each in look.rises.values())
    if look.outcome != "undecided" or is_sick or not known or len(known) < len(unclear):
        return None
    to_clear = max(_growth(d, each.margin + d.value, test.below[-1]) for d, each in known)
    to_fail = min(_growth(d, -d.value, test.above[-1]) for d, _ in known)
    if math.isinf(growth := max(min(to_clear, to_fail), 1.01)):
        return None
    margin = math.floor(1 - 100 * min(each.low for each in unclear)) / 100
    return Remedy(
        margin if all(-each.low < d.before / 2 for d, each in known) else None,
        math.ceil(growth * runs),
        max(math.ceil(growth * baseline_runs), BASELINE_RUNS),
        math.ceil(growth * subjects),
    )


def _noise(terms: Terms, baseline: Sample | None, subjects: int) -> tuple[float, float]:
    """Return the variance of one pass over the subjects, and the step of one differing review."""
    if not baseline or not (runs := Residuals.of(terms, baseline)):
        return _ASSUMED_VARIANCE / subjects, 1 / subjects
    size = terms(baseline.tally)[1].mean() * subjects
    return float(runs.variances.sum()), typical_hits(terms, baseline) / size


def _estimates(variances: Array, random: np.random.RandomState) -> Array:
    """Draw paths of an estimate of zero, which has these variances as the reviews come in."""
    information = 1 / variances
    steps = random.standard_normal((_PATHS, len(variances)))
    return np.asarray(
        (steps * np.sqrt(np.diff(information, prepend=0))).cumsum(axis=1) / information
    )


def _growth(difference: Difference, gap: float, critical: float) -> float:
    """Return how many times the reviews would keep a bound within `gap` of the estimate.

    It solves variance / k + GUARD · step² / k² = (gap / z)² for k.
    """
    if gap <= 1e-9:
        return math.inf
    allowed, half = (gap / (critical + _CONFIDENCE)) ** 2, difference.variance / 2
    return (half + math.sqrt(half**2 + allowed * GUARD * difference.step**2)) / allowed
