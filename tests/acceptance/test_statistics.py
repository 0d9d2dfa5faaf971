import pytest
from scipy import stats as scipy_stats

from pytest_eyeful import stats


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


@pytest.mark.parametrize(("hits", "subjects"), [(0, 40), (40, 40), (0, 5), (1, 1)])
def test_at_the_ends_the_interval_is_clopper_pearson(hits, subjects):
    found = stats.ratio([(n < hits, 1) for n in range(subjects)])
    assert found.method == "korn-graubard"
    expected = scipy_stats.binomtest(hits, subjects).proportion_ci()
    assert (found.low, found.high) == pytest.approx(expected)
