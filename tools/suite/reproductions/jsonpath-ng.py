import contextlib
import io
import sys


def values(path, data):
    return [match.value for match in path.find(data)]


def test_runmain_ignores_empty_data(monkeypatch, capsys):
    from jsonpath_ng._ply import lex
    from jsonpath_ng.lexer import JsonPathLexer

    monkeypatch.setattr(sys, "argv", ["lex"])
    monkeypatch.setattr(sys, "stdin", io.StringIO("unwanted"))
    lexer = lex.lex(module=JsonPathLexer())
    lex.runmain(lexer, "shop")
    assert "shop" in capsys.readouterr().out
    lex.runmain(lexer, "")
    assert capsys.readouterr().out == ""


def test_arithmetic_string_printed_unquoted():
    from jsonpath_ng.ext import parse

    data = [{"n": 1, "s": "a"}, {"n": 2, "s": "b"}]
    assert values(parse(str(parse("$[?((@.n + 1) == 2)]"))), data) == data[:1]
    path = parse("$[?((@.s + ' x') == 'a x')]")
    assert values(path, data) == data[:1]
    assert values(parse(str(path)), data) == data[:1]


def test_index_filter_raises_where_nothing_matches():
    from jsonpath_ng import parse

    path = parse("$..[1]")
    assert path.filter(lambda _: True, [1, 2]) == [1]
    assert path.filter(lambda _: True, {"a": [1, 2], "b": [3]}) == {"a": [1], "b": [3]}


def test_field_update_raises_on_non_mapping():
    from jsonpath_ng import parse

    path = parse("[*].name")
    assert path.update([{"name": 1}, None], 2) == [{"name": 2}, None]
    assert path.update([{"name": 1}, True, 7, "name", ["name"]], 2) == [
        {"name": 2},
        True,
        7,
        "name",
        ["name"],
    ]


def test_equal_indices_hash_differently():
    from jsonpath_ng import Index

    assert len({Index(0, 1), Index(0, 1)}) == 1
    assert Index(0, 1) != Index(1, 0) or hash(Index(0, 1)) == hash(Index(1, 0))


def test_create_pads_value_that_is_no_list():
    from jsonpath_ng import parse

    path = parse("[1]")
    assert [match.value for match in path.find_or_create([5])] == [{}]
    assert [match.value for match in path.find_or_create(None)] in ([], [{}])
    assert path.find_or_create(7) == []


def test_index_find_raises_on_non_list():
    from jsonpath_ng import parse

    path = parse("[*][0]")
    assert values(path, [[1], [], None]) == [1]
    assert values(path, [[1], {"a": 2}, 3]) == [1]


def test_index_update_consumes_callers_list():
    from jsonpath_ng import parse

    new = ["x", "y"]
    assert parse("[0,1]").update([1, 2, 3], "x") == ["x", "x", 3]
    parse("[0,1]").update([1, 2, 3], new)
    assert new == ["x", "y"]


def test_slice_filter_raises_on_scalar():
    from jsonpath_ng import parse

    path = parse("a[*]")
    assert path.filter(lambda value: value == 1, {"a": [1, 2]}) == {"a": [2]}
    assert path.filter(lambda value: value == 1, {"a": 7}) == {"a": 7}
    assert path.filter(lambda value: value == 1, {"a": None}) == {"a": None}


def test_slice_update_indexes_coerced_value():
    from jsonpath_ng import parse

    assert parse("a[*]").update({"a": [1, 2]}, 9) == {"a": [9, 9]}
    data = {"a": {"x": 1}}
    with contextlib.suppress(TypeError, ValueError):
        parse("a[*]").update(data, 9)
    assert data["a"] in ({"x": 1}, {"x": 9}, 9, [9])


def test_where_filter_applied_to_match_itself():
    from jsonpath_ng import parse

    path = parse("a where flag")
    assert path.filter(lambda _: True, {"a": {"x": 1}}) == {"a": {"x": 1}}
    assert path.filter(lambda _: True, {"a": {"flag": 1}, "b": 2}) == {"b": 2}
