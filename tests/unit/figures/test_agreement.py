import numpy as np
import pytest

from pytest_eyeful.figures.agreement import Confusion, kappa


def test_kappa_gives_the_published_agreement_of_two_judges():
    assert kappa([Confusion(642, 22, 29, 1088)]).value == pytest.approx(0.939, abs=0.0005)


@pytest.mark.parametrize("size", [2, 6, 24, 100])
def test_a_sample_with_no_mistake_allows_for_as_many_as_clopper_and_pearson_do(size):
    interval = kappa([Confusion(1, 0, 0, 0), Confusion(0, 0, 0, 1)] * (size // 2))
    assert (interval.value, interval.high) == (1, 1)
    assert interval.low == pytest.approx(2 * 0.025 ** (1 / size) - 1, abs=0.02 + 0.4 / size)


def test_the_interval_holds_the_kappa_of_a_nearly_perfect_judge():
    """A plain bootstrap holds it in a third of such samples."""
    cells, random = (0.49, 0.01, 0.01, 0.49), np.random.RandomState(1)
    samples = (random.multinomial(1, cells, 24) for _ in range(40))
    intervals = [kappa(Confusion(*row) for row in sample) for sample in samples]
    assert sum(each.low <= 0.96 <= each.high for each in intervals) >= 38


def test_one_answer_throughout_has_no_kappa():
    assert kappa([Confusion(0, 0, 0, 5)]).value is None
    assert kappa([]).value is None
