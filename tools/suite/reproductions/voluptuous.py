from decimal import Decimal

import pytest


def test_key_error_overrides_extra_and_remove():
    from voluptuous import ALLOW_EXTRA, REMOVE_EXTRA, Remove, Schema

    data = {1: "a", "note": "b"}
    assert Schema({int: str})({1: "a"}) == {1: "a"}
    assert Schema({int: str}, extra=ALLOW_EXTRA)(data) == data
    assert Schema({int: str}, extra=REMOVE_EXTRA)(data) == {1: "a"}
    assert Schema({int: str, Remove("note"): str})(data) == {1: "a"}


def test_number_leaks_errors_for_non_numbers():
    from voluptuous import Invalid, Number

    price = Number(precision=3, scale=2)
    assert price("1.25") == "1.25"
    for value in (None, [1], "NaN", "Infinity"):
        with pytest.raises(Invalid):
            price(value)


def test_range_leaks_error_for_decimal_nan():
    from voluptuous import Invalid, Range

    digit = Range(min=0, max=9)
    assert digit(Decimal(4)) == 4
    with pytest.raises(Invalid):
        digit(Decimal("NaN"))


def test_range_tuple_bound_breaks_message():
    from voluptuous import Invalid, Range

    version = Range(min=(3, 8))
    assert version((3, 9)) == (3, 9)
    with pytest.raises(Invalid) as too_small:
        version((2, 7))
    with pytest.raises(Invalid) as incomparable:
        version(None)
    assert str(too_small.value) != str(incomparable.value)


def test_some_of_ignores_max_valid_zero():
    from voluptuous import Invalid, Schema, SomeOf

    neither = Schema(SomeOf([int, float], max_valid=0))
    assert neither("text") == "text"
    with pytest.raises(Invalid):
        neither(4)


def test_unordered_matches_greedily():
    from voluptuous import Unordered

    pair = Unordered([object, int])
    assert pair(["a", 1]) == ["a", 1]
    assert pair([1, "a"]) == [1, "a"]
