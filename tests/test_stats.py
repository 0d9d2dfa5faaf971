import random

import numpy as np
import pytest
from kit import record
from scipy import stats as scipy_stats

from pytest_eyeful import stats
from pytest_eyeful.report.summary import summarise
from pytest_eyeful.stats.resampling import difference, holm, permutation, share


def counts(seed, subjects=50):
    draw = random.Random(seed)
    sizes = [draw.randint(1, 8) for _ in range(subjects)]
    return [(draw.randint(0, size), size) for size in sizes]


def test_mcnemar_equals_scipy():
    for a in range(25):
        for b in range(1, 25):
            expected = scipy_stats.binomtest(a, a + b).pvalue
            assert stats.mcnemar(a, b) == pytest.approx(expected, rel=1e-9)
    assert stats.mcnemar(0, 0) == 1


@pytest.mark.parametrize(
    ("a", "b", "p"),
    [
        *((33, 7, 4.2277e-05), (27, 20, 0.38169), (36, 17, 0.012660)),  # Code Review Bench
        *((2, 1, 1), (2, 2, 1), (0, 3, 0.25), (1, 3, 0.625), (2, 3, 1), (5, 0, 0.0625)),  # eyeful
    ],
)
def test_published_p_values(a, b, p):
    assert stats.mcnemar(a, b) == pytest.approx(p, rel=1e-4)


@pytest.mark.parametrize(
    ("hits", "low", "high"),
    [(22, 0.57, 0.87), (21, 0.53, 0.87), (25, 0.70, 0.97), (23, 0.60, 0.90)],
)
def test_eyefuls_published_recall_intervals_to_within_one_subject(hits, low, high):
    found = stats.ratio([(n < hits, 1) for n in range(30)])
    assert abs(round(30 * found.low) - round(30 * low)) <= 1
    assert abs(round(30 * found.high) - round(30 * high)) <= 1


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


@pytest.mark.parametrize(("hits", "subjects"), [(0, 40), (40, 40), (0, 5), (1, 1)])
def test_at_the_ends_the_interval_is_clopper_pearson(hits, subjects):
    found = stats.ratio([(n < hits, 1) for n in range(subjects)])
    assert found.method == "korn-graubard"
    expected = scipy_stats.binomtest(hits, subjects).proportion_ci()
    assert (found.low, found.high) == pytest.approx(expected)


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


def test_undefined_ratios_are_null():
    [result] = summarise([record(0, hits=0, known=0)]).results
    assert result.precision.value is result.recall.value is result.f1.value is None


@pytest.mark.parametrize(
    ("runs", "recall"),
    [
        ("hit hit miss", (1, 1)),
        ("hit miss miss", (0, 1)),
        ("hit failed failed", (0, 1)),
        ("hit hit excluded", (1, 1)),
        ("excluded excluded excluded", (0, 0)),
        ("hit error miss", (0, 0)),
        ("hit missing miss", (0, 0)),
    ],
)
def test_a_defect_is_found_by_most_of_the_planned_runs(runs, recall):
    fields = {"hit": {}, "miss": {"hits": 0}}
    records = [
        record(0, number, runs=3, **fields.get(word, {"status": word}))
        for number, word in enumerate(runs.split(), start=1)
    ]
    summary = summarise(records)
    assert (summary.results[0].recall.numerator, summary.results[0].recall.denominator) == recall
    assert summary.complete == (not {"error", "missing"} & set(runs.split()))


def test_figures_are_pinned(snapshot):
    assert (stats.ratio(counts(1)), stats.ratio(counts(1, 9))) == snapshot
    assert permutation([counts(1, 3)] * 9, [counts(2, 2)] * 9, share).p == snapshot
