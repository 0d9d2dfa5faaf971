"""Intervals and tests on counts per subject. docs/statistics.md has the methods."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy import special

RESAMPLES = 10_000
FEW_SUBJECTS = 30
"""Below this the bootstrap's intervals are too narrow."""
_SEED = 1
_CELLS_IN_A_CHUNK = 30_000
"""For a larger product BLAS starts threads, which cost far more than they save."""

Array = NDArray[np.float64]
Statistic = Callable[[Array], Array]
"""It turns counts summed over subjects, on the last axis, into a figure. NaN means undefined."""
Rows = Sequence[Sequence[float]]


class Interval(Struct, frozen=True):
    """A figure with its 95% interval. All are None where it is undefined."""

    value: float | None
    low: float | None
    high: float | None


UNKNOWN = Interval(None, None, None)


class Estimate(Interval, frozen=True):
    numerator: int
    denominator: int
    method: str


class Permutation(Struct, frozen=True):
    difference: float
    p: float
    spread: float
    """The standard deviation of the difference when the labels mean nothing."""


def quotient(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def share(totals: Array) -> Array:
    return quotient(totals[..., 0], totals[..., 1])


def ratio(counts: Sequence[tuple[int, int]]) -> Estimate:
    """Pool (numerator, denominator) pairs, one for each subject, into a ratio."""
    return ratio_given(counts, None)


def ratio_given(counts: Sequence[tuple[int, int]], spread: Interval | None) -> Estimate:
    """Do the same with their bootstrap, where that is already made."""
    top, bottom = sum(pair[0] for pair in counts), sum(pair[1] for pair in counts)
    if not bottom:
        return Estimate(None, None, None, top, bottom, "undefined")
    informative = [pair for pair in counts if pair[1]]
    low = high = None
    if len(informative) >= FEW_SUBJECTS:
        spread = spread or bootstrap(counts, share)
        low, high = spread.low, spread.high
    if low != high:
        return Estimate(top / bottom, low, high, top, bottom, "bootstrap")
    return Estimate(top / bottom, *_korn_graubard(informative), top, bottom, "korn-graubard")


def difference(a: Rows, b: Rows, statistic: Statistic = share) -> Interval:
    """Estimate a − b on the same subjects, with one resample serving both."""
    width = len(a[0]) if a else 0
    found = bootstrap(
        [(*first, *second) for first, second in zip(a, b, strict=True)],
        lambda totals: statistic(totals[..., :width]) - statistic(totals[..., width:]),
    )
    if found.value is None or found.low != found.high:
        return found
    # No resample differs. By Clopper and Pearson, this share of other subjects still could.
    unseen = 1 - 0.025 ** (1 / len(a))
    low, high = (round((1 - unseen) * found.value + unseen * end, 12) for end in (-1, 1))
    return Interval(found.value, low, high)


def bootstrap(rows: Rows, statistic: Statistic) -> Interval:
    """Compute the percentile interval from seeded resamples of whole subjects."""
    return next(bootstraps([rows], statistic))


def bootstraps(tables: Sequence[Rows], statistic: Statistic) -> Iterator[Interval]:
    """Bootstrap a few tables of one shape, in one pass over the resamples."""
    arrays, resampled = [np.array(rows, dtype=np.float64) for rows in tables], None
    for n, counts in enumerate(arrays):
        if not len(counts) or math.isnan(value := float(statistic(counts.sum(axis=0)))):
            yield UNKNOWN
        elif (counts == counts[0]).all():
            yield Interval(value, value, value)
        else:
            resampled = resampled or np.hsplit(_totals(np.hstack(arrays)), len(arrays))
            low, high = np.nanquantile(statistic(resampled[n]), [0.025, 0.975])
            yield Interval(value, round(float(low), 12), round(float(high), 12))


def mcnemar(only_a: int, only_b: int) -> float:
    """Give the exact two-sided p of McNemar's test, from the two counts of discordant pairs."""
    if not only_a + only_b:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted


def permutation(
    current: Sequence[Rows], earlier: Sequence[Rows], statistic: Statistic
) -> Permutation:
    """Test whether `current` is lower. Each side holds each subject's counts, run by run."""
    random = np.random.RandomState(_SEED)  # unlike Generator, it is the same in every numpy
    observed: Array = np.array([row for runs in current for row in runs], float).sum(axis=0)
    both = observed + np.sum([row for runs in earlier for row in runs], axis=0)
    shuffled = np.zeros((RESAMPLES, len(both)))
    for ours, theirs in zip(current, earlier, strict=True):
        runs = np.array([*ours, *theirs], dtype=np.float64)
        if (runs == runs[0]).all():
            shuffled += runs[0] * len(ours)
        elif math.comb(len(runs), len(ours)) <= RESAMPLES:
            sums = _subsets(len(runs), len(ours)) @ runs
            shuffled += sums.take(random.randint(len(sums), size=RESAMPLES), axis=0)
        else:
            chosen = random.random_sample((RESAMPLES, len(runs))).argsort(axis=1) < len(ours)
            shuffled += chosen @ runs
    seen = float(statistic(observed) - statistic(both - observed))
    chance = statistic(shuffled) - statistic(both - shuffled)
    chance = chance[~np.isnan(chance)]
    as_low = int((chance <= seen + 1e-12).sum())
    return Permutation(seen, (1 + as_low) / (1 + len(chance)), float(chance.std()))


def differs(current: Sequence[Rows], earlier: Sequence[Rows], level: float) -> bool:
    """Run the two-sided form of `permutation`, for a ratio, at a level that may be very small.

    Each subject weighs the same on both sides, however many runs each has of it.
    The number of shuffles grows as the level falls, and they stop once the answer is no.
    """
    shapes: dict[tuple[int, int], list[Rows]] = {}
    for ours, theirs in zip(current, earlier, strict=True):
        shapes.setdefault((len(ours), len(theirs)), []).append([*ours, *theirs])
    groups = [(size, np.array(runs, dtype=np.float64)) for (size, _), runs in shapes.items()]

    def distance(masks: Iterable[NDArray[np.bool_]]) -> Array:
        ours = theirs = np.zeros(2)
        for (size, runs), chosen in zip(groups, masks, strict=True):
            totals = np.tensordot(chosen, runs, 2)
            ours = ours + totals / size
            theirs = theirs + (runs.sum(axis=(0, 1)) - totals) / (runs.shape[1] - size)
        return np.abs(share(ours) - share(theirs))

    seen = distance(np.indices(runs.shape[:2])[1] < size for size, runs in groups)
    random, batch, as_far = np.random.RandomState(_SEED), 100, 0
    batches = math.ceil(20 / level / batch)
    for _ in range(batches):
        shuffled = (
            random.random_sample((batch, *runs.shape[:2])).argsort(axis=2) < size
            for size, runs in groups
        )
        as_far += int((distance(shuffled) >= seen * (1 - 1e-9)).sum())
        if (1 + as_far) / (1 + batches * batch) > level:
            return False
    return True


def normal_quantile(probability: float) -> float:
    return float(special.ndtri(probability))


def _totals(counts: Array) -> Array:
    """Sum each resample. Single precision is quicker, and is exact for small whole numbers."""
    is_small = not (counts % 1).any() and len(counts) * np.abs(counts).max() < 2**24
    factor = counts.astype(np.float32) if is_small else counts
    return np.concatenate([chunk @ factor for chunk in _resamples(len(counts))], dtype=np.float64)


@functools.lru_cache(maxsize=8)
def _resamples(subjects: int) -> list[NDArray[np.uint8]]:
    """Count how often each resample draws each subject, in chunks that keep memory small."""
    random = np.random.RandomState(_SEED)
    most = math.ceil(_CELLS_IN_A_CHUNK / subjects)

    def chunk(rows: int) -> NDArray[np.uint8]:
        cells = random.randint(subjects, size=(rows, subjects))
        cells += np.arange(rows)[:, None] * subjects
        counts = np.bincount(cells.ravel(), minlength=cells.size)
        return counts.astype(np.uint8).reshape(cells.shape)

    return [chunk(min(most, left)) for left in range(RESAMPLES, 0, -most)]


@functools.cache
def _subsets(size: int, chosen: int) -> Array:
    subsets = itertools.combinations(range(size), chosen)
    return np.array([[index in subset for index in range(size)] for subset in subsets], dtype=float)


def _korn_graubard(counts: Sequence[tuple[int, int]]) -> tuple[float, float]:
    subjects, total = len(counts), sum(m for _, m in counts)
    p = sum(k for k, _ in counts) / total
    if subjects == 1:
        size = 1.0
    else:
        variance = subjects / (subjects - 1) * sum((k - p * m) ** 2 for k, m in counts) / total**2
        size = min(total, p * (1 - p) / variance) if variance > 1e-15 else subjects
        size *= (special.stdtrit(total - 1, 0.975) / special.stdtrit(subjects - 1, 0.975)) ** 2
    hits, misses = p * size, (1 - p) * size
    low = special.betaincinv(hits, misses + 1, 0.025) if p > 0 else 0
    high = special.betaincinv(hits + 1, misses, 0.975) if p < 1 else 1
    return round(float(low), 12), round(float(high), 12)
