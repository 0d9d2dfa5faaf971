import pytest

from pytest_eyeful.stats.agreement import Confusion, kappa


def test_kappa_gives_the_published_agreement_of_two_judges():
    assert kappa([Confusion(642, 22, 29, 1088)]).value == pytest.approx(0.939, abs=0.0005)
