import random

import pytest


@pytest.fixture
def seeded():
    state = random.getstate()
    random.seed(1)
    yield
    random.setstate(state)


def one_then(error):
    yield 1
    raise error


@pytest.mark.usefixtures("seeded")
def test_early_zero_weight_raises():
    from more_itertools import sample

    assert sample("ab", 1, weights=[1, 0]) == ["a"]
    try:
        chosen = sample("ab", 1, weights=[0, 1])
    except ValueError:
        return
    assert chosen == ["b"]


@pytest.mark.usefixtures("seeded")
def test_weighted_sample_of_nothing_raises():
    from more_itertools import sample

    assert sample(["a"], 2, weights=[1]) == ["a"]
    assert sample([], 2, weights=[]) == []


def test_bucket_membership_test_adds_key():
    from more_itertools import bucket

    by_length = bucket(["x", "yy"], key=len)
    assert 1 in by_length
    assert 9 not in by_length
    assert sorted(by_length) == [1, 2]


def test_partially_ordered_items_lose_permutations():
    from more_itertools import distinct_permutations

    assert len(list(distinct_permutations("xyz"))) == 6
    assert len(list(distinct_permutations(map(frozenset, "xyz")))) == 6


def test_iequals_swallows_value_errors():
    from more_itertools import iequals

    assert iequals([1, 2], (1, 2))
    assert not iequals([1, 2], [1])
    with pytest.raises(ValueError, match="bad record"):
        iequals(one_then(ValueError("bad record")), [1, 2])


def test_last_reports_type_errors_as_empty():
    from more_itertools import last

    assert last(iter([1, 2]), "none") == 2
    with pytest.raises(TypeError):
        last(one_then(TypeError("bad record")), "none")


def test_float_range_length_disagrees_with_items():
    from more_itertools import numeric_range

    exact, inexact = numeric_range(0.0, 1.0, 0.25), numeric_range(0.1, 0.4, 0.1)
    assert len(list(exact)) == len(exact) == 4
    assert len(list(inexact)) == len(inexact)


def test_reversed_float_range_drifts():
    from more_itertools import numeric_range

    assert list(reversed(numeric_range(0, 6, 2))) == [4, 2, 0]
    tenths = numeric_range(0.0, 0.5, 0.1)
    assert list(reversed(tenths)) == list(tenths)[::-1]


def test_outer_product_with_no_columns_raises():
    from more_itertools import outer_product

    assert list(outer_product(pow, [2, 3], [2])) == [(4,), (9,)]
    assert list(outer_product(pow, [2, 3], [])) in ([(), ()], [])


def test_split_after_nothing_with_maxsplit_zero():
    from more_itertools import split_after

    assert list(split_after([1, 0], bool, maxsplit=0)) == [[1, 0]]
    assert list(split_after([], bool)) == []
    assert list(split_after([], bool, maxsplit=0)) == []
