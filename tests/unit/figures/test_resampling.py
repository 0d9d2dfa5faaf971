import random

import numpy as np
import pytest
from scipy import stats as scipy_stats

from pytest_eyeful import stats
from pytest_eyeful.figures.resampling import (
    bootstrap,
    bootstraps,
    difference,
    holm,
    permutation,
    share,
)


def counts(seed, subjects=50):
    draw = random.Random(seed)
    sizes = [draw.randint(1, 8) for _ in range(subjects)]
    return [(draw.randint(0, size), size) for size in sizes]


def test_bootstrap_agrees_with_scipy():
    def interval(statistic, *columns):
        options = {"paired": True, "method": "percentile", "n_resamples": 50_000, "rng": 0}
        return scipy_stats.bootstrap(columns, statistic, **options).confidence_interval

    def pooled(k, m, axis):
        return k.sum(axis) / m.sum(axis)

    a, b = counts(1), counts(2)
    ours = stats.ratio(a)
    assert ours.method == "bootstrap"
    assert (ours.low, ours.high) == pytest.approx(interval(pooled, *np.transpose(a)), abs=0.005)
    expected = interval(
        lambda k, m, j, n, axis: pooled(k, m, axis) - pooled(j, n, axis),
        *np.transpose(a),
        *np.transpose(b),
    )
    ours = difference(a, b)
    assert (ours.low, ours.high) == pytest.approx(expected, abs=0.006)


def test_korn_graubard_follows_its_formula():
    k, m = np.transpose(few := counts(3, 12))
    p = k.sum() / m.sum()
    variance = 12 / 11 * ((k - p * m) ** 2).sum() / m.sum() ** 2
    t = scipy_stats.t.ppf(0.975, [m.sum() - 1, 11])
    size = min(m.sum(), p * (1 - p) / variance) * (t[0] / t[1]) ** 2
    low = scipy_stats.beta.ppf(0.025, p * size, size - p * size + 1)
    high = scipy_stats.beta.ppf(0.975, p * size + 1, size - p * size)
    assert (stats.ratio(few).low, stats.ratio(few).high) == pytest.approx((low, high))


def test_permutation_agrees_with_scipys_exact_test():
    now, then = counts(4, 11), counts(5, 11)

    def statistic(a, b):
        rows = np.array(now + then)
        return share(rows[a.astype(int)].sum(0)) - share(rows[b.astype(int)].sum(0))

    options = {"permutation_type": "samples", "alternative": "less", "n_resamples": np.inf}
    exact = scipy_stats.permutation_test((range(11), range(11, 22)), statistic, **options)
    ours = permutation([[row] for row in now], [[row] for row in then], share)
    assert ours.p == pytest.approx(exact.pvalue, abs=0.015)


def test_permutation_with_many_runs_agrees_with_fishers_test():
    now, then = [(n < 4, 1) for n in range(12)], [(n < 9, 1) for n in range(12)]
    exact = scipy_stats.fisher_exact([[4, 8], [9, 3]], alternative="less").pvalue
    assert permutation([now], [then], share).p == pytest.approx(exact, abs=0.008)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_figures_are_pinned(snapshot):
    assert (stats.ratio(counts(1)), stats.ratio(counts(1, 9))) == snapshot
    assert permutation([counts(1, 3)] * 9, [counts(2, 2)] * 9, share).p == snapshot


@pytest.mark.parametrize("scale", [1, 0.1, 2**24 + 1])
def test_tables_that_share_a_pass_get_the_intervals_that_each_gets_alone(scale):
    """Small whole numbers are summed in single precision, which must change no digit."""
    tables = [[(n % k, 5 + n % 3) for n in range(40)] for k in (2, 5)]
    scaled = [[(top * scale, bottom * scale) for top, bottom in rows] for rows in tables]
    for together, rows in zip(bootstraps(scaled, share), tables, strict=True):
        alone = bootstrap(rows, share)
        assert (together.low, together.high) == pytest.approx((alone.low, alone.high), abs=2e-12)
