import math
from collections import UserDict
from decimal import Decimal
from types import MappingProxyType


def same_size(a, b):
    return abs(a) == abs(b)


def undecided(a, b):
    return None


def test_last_index_of_loop_tests_truthiness():
    from pydash import last_index_of

    assert last_index_of([7, 8, 8], 8) == 2
    assert last_index_of([], 7, from_index=0) == -1
    assert last_index_of([7, 8, 8], 7) == 0


def test_pull_at_repeated_index_deletes_twice():
    from pydash import pull_at

    once, twice = list("abcd"), list("abcd")
    pull_at(once, 1)
    assert once == list("acd")
    pull_at(twice, 1, 1)
    assert twice == list("acd")


def test_pull_at_negative_indexes_shift():
    from pydash import pull_at

    from_start, from_end = list("abcd"), list("abcd")
    pull_at(from_start, 3, 2)
    assert from_start == list("ab")
    pull_at(from_end, -1, -2)
    assert from_end == list("ab")


def test_sorted_index_by_ignores_iteratee_zero():
    from pydash import sorted_index_by

    assert sorted_index_by([("a", 1), ("a", 2)], ("z", 2), 1) == 1
    assert sorted_index_by([(1, "a"), (2, "a")], (2, "z"), 0) == 1


def test_union_of_one_array_keeps_duplicates():
    from pydash import union

    assert union([5, 5], [6]) == [5, 6]
    assert union([5, 5, 6]) == [5, 6]


def test_union_with_of_one_array_keeps_duplicates():
    from pydash import union_with

    assert union_with([5, -5], [6], comparator=same_size) == [5, 6]
    assert union_with([5, -5, 6], comparator=same_size) == [5, 6]


def test_xor_by_mixed_sequence_types_raise():
    from pydash import xor_by

    assert xor_by([1, 2], [-2, 3], abs) == [1, 3]
    assert xor_by([1, 2], (-2, 3), abs) == [1, 3]


def test_xor_by_one_array_and_iteratee_raises():
    from pydash import xor_by

    assert xor_by([1, 2], iteratee=abs) == [1, 2]
    assert xor_by([1, 2], abs) == [1, 2]


def test_xor_by_drops_iteratee_after_first_pair():
    from pydash import xor_by

    assert xor_by([1, 2], [-2, 3], iteratee=abs) == [1, 3]
    assert xor_by([1, 2], [3], [-2], iteratee=abs) == [1, 3]


def test_xor_with_mixed_sequence_types_raise():
    from pydash import xor_with

    assert xor_with([1, 2], [-2, 3], same_size) == [1, 3]
    assert xor_with([1, 2], (-2, 3), same_size) == [1, 3]


def test_xor_with_drops_comparator_after_first_pair():
    from pydash import xor_with

    assert xor_with([1, 2], [-2, 3], comparator=same_size) == [1, 3]
    assert xor_with([1, 2], [3], [-2], comparator=same_size) == [1, 3]


def test_xor_with_one_array_and_comparator_raises():
    from pydash import xor_with

    assert xor_with([1, 2], comparator=same_size) == [1, 2]
    assert xor_with([1, 2], same_size) == [1, 2]


def test_throttle_misses_calls_made_during_func():
    from pydash import throttle

    def work(label):
        calls.append(label)
        if label == "outer":
            throttled("inner")
        return label

    calls = []
    throttled = throttle(work, 3_600_000)
    assert throttled("outer") == "outer"
    assert calls == ["outer"]


def test_set_on_other_mapping_sets_attribute():
    from pydash import set_

    assert set_({"k": 1}, "k", 2)["k"] == 2
    assert set_(UserDict(k=1), "k", 2)["k"] == 2


def test_mean_by_rejects_unsized_iterable():
    from pydash import mean_by

    assert mean_by([2, -4], abs) == 3
    assert mean_by((n for n in [2, -4]), abs) == 3


def test_median_rejects_unsized_iterable():
    from pydash import median

    assert median([9, 1, 4]) == 4
    assert median(n for n in [9, 1, 4]) == 4


def test_min_by_passes_default_to_iteratee():
    from pydash import min_by

    assert min_by(["abc", "z"], len, default=None) == "z"
    assert min_by([], len, default=None) is None


def test_min_by_uses_keys_of_other_mappings():
    from pydash import min_by

    assert min_by({"a": 8, "b": 3}) == 3
    assert min_by(MappingProxyType({"a": 8, "b": 3})) == 3


def test_decimal_with_negative_precision_raises():
    from pydash import floor

    assert floor(Decimal("1250.5")) == 1250
    assert floor(Decimal("1250.5"), -2) == 1200


def test_float_scaling_moves_exact_values():
    from pydash import ceil, floor

    assert ceil(1.234, 2) == 1.24
    assert ceil(1.1, 2) == 1.1
    assert floor(0.29, 2) == 0.29


def test_variance_rejects_one_shot_iterable():
    from pydash import variance

    assert variance([2, 6]) == 4
    assert variance(n for n in [2, 6]) == 4


def test_assign_with_no_sources_raises():
    from pydash import assign_with

    assert assign_with({"k": 1}, {"m": 2}) == {"k": 1, "m": 2}
    assert assign_with({"k": 1}) == {"k": 1}


def test_map_values_deep_default_iteratee_raises():
    from pydash import map_values_deep

    assert map_values_deep({"k": {"m": 1}}, lambda n: n + 1) == {"k": {"m": 2}}
    assert map_values_deep({"k": {"m": 1}}) == {"k": {"m": 1}}


def test_omit_of_several_indexes_shifts_list():
    from pydash import omit_by

    def left(*paths):
        return [item for item in omit_by({"k": list("abc")}, list(paths))["k"] if item]

    assert left("k[0]") == ["b", "c"]
    assert left("k[0]", "k[1]") == ["c"]


def test_parse_int_of_infinity_raises():
    from pydash import parse_int

    assert parse_int(7.5) == 7
    assert parse_int(math.inf) is None


def test_pick_by_reads_own_keys_as_paths():
    from pydash import pick_by

    assert pick_by({"host": 1, "port": 2}, lambda n: n == 1) == {"host": 1}
    assert pick_by({"db.host": 1, "port": 2}, lambda n: n == 1) == {"db.host": 1}


def test_unset_misses_integer_dict_key():
    from pydash import get, unset

    data = {"k": {1: "one", "m": "other"}}
    assert unset(data, "k.m")
    assert get(data, "k.1") == "one"
    assert unset(data, "k.1")
    assert data == {"k": {}}


def test_is_equal_with_empty_containers_gives_none():
    from pydash import is_equal_with

    assert is_equal_with([1], [1], undecided)
    assert is_equal_with([], [], undecided)
    assert is_equal_with({}, {}, undecided)


def test_is_equal_with_reads_keys_as_paths():
    from pydash import is_equal_with

    assert is_equal_with({"host": 1}, {"host": 1}, undecided)
    assert is_equal_with({"db.host": 1}, {"db.host": 1}, undecided)


def test_is_match_with_none_is_a_mismatch():
    from pydash import is_match_with

    assert is_match_with({"k": 1}, {"k": 1})
    assert not is_match_with({"k": 1}, {"k": 2}, undecided)
    assert is_match_with({"k": 1}, {"k": 1}, undecided)


def test_is_match_walks_sets_and_bytes_by_index():
    from pydash import is_match_with

    assert is_match_with({"k": b"abc"}, {"k": b"abc"})
    assert is_match_with({"k": {4, 5}}, {"k": {4, 5}})
    assert not is_match_with({"k": b"abc"}, {"k": b"ab"})


def test_joining_only_delimiters_doubles_them():
    from pydash import url

    assert url("/", "docs", "/") == "/docs/"
    assert url("/", "/") == "/"


def test_truncate_missing_separator_cuts_extra():
    from pydash import truncate

    assert truncate("abc defghijkl", 8, separator=" ") == "abc..."
    assert truncate("abcdefghijkl", 8, separator=" ") == "abcde..."


def test_truncate_length_below_omission_overflows():
    from pydash import truncate

    assert truncate("abcdefghijkl", 4) == "a..."
    try:
        short = truncate("abcdefghijkl", 2)
    except ValueError:
        return
    assert len(short) <= len("...")


def test_over_every_exhausts_generator():
    from pydash import over_every

    check = over_every(test for test in [str.isalpha, str.islower])
    assert check("abc")
    assert not check("123")
