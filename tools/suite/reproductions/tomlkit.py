import datetime
import tomllib


def test_split_table_key_remembers_last_part():
    import tomlkit

    document = tomlkit.parse("[a.b.x]\nn = 1\n[z]\n[a.b.y]\nn = 2\n[a.c]\n[a.d]\n")
    del document["a"]["d"]
    assert set(tomllib.loads(tomlkit.dumps(document))["a"]) == {"b", "c"}
    del document["a"]["b"]
    assert set(tomllib.loads(tomlkit.dumps(document))["a"]) == {"c"}


def test_split_array_of_tables_not_merged():
    import tomlkit

    for between in ("", "[z]\n"):
        source = f"[[a.b]]\nn = 1\n{between}[[a.b]]\nn = 2\n"
        document = tomlkit.parse(source)
        assert [row["n"] for row in document["a"]["b"]] == [1, 2]
        assert tomllib.loads(tomlkit.dumps(document)) == tomllib.loads(source)


def test_inserted_table_separates_wrong_neighbour():
    import tomlkit

    rows = tomlkit.aot()
    rows.append({"n": 2})
    rows.append({"n": 3})
    assert "n = 2\n\n[[row]]" in tomlkit.dumps({"row": rows})
    rows.insert(0, {"n": 1})
    assert "n = 1\n\n[[row]]" in tomlkit.dumps({"row": rows})


def test_array_line_comment_not_validated():
    import tomlkit

    for comment in ("plain", "bell\x07", "first\n2,"):
        array = tomlkit.array()
        try:
            array.add_line(1, comment=comment)
        except ValueError:
            assert comment != "plain"
            continue
        array.add_line(indent="")
        assert tomllib.loads(f"a = {array.as_string()}") == {"a": [1]}


def test_closing_bracket_lands_in_comment():
    import tomlkit

    array = tomlkit.array()
    array.add_line(1)
    assert tomllib.loads(f"a = {array.as_string()}") == {"a": [1]}
    array.add_line(2, comment="last")
    assert tomllib.loads(f"a = {array.as_string()}") == {"a": [1, 2]}


def test_date_without_raw_renders_empty():
    import tomlkit
    from tomlkit.items import Date

    assert tomlkit.date("2021-03-04").as_string() == "2021-03-04"
    try:
        day = Date(2021, 3, 4)
    except (TypeError, ValueError):
        return
    assert day.as_string() == "2021-03-04"


def test_inline_table_in_array_reordered():
    import tomlkit

    def keys(table):
        return list(tomllib.loads(tomlkit.dumps({"mixed": [0, table]}))["mixed"][1])

    assert keys({"b": 1, "a": 2}) == ["b", "a"]
    assert keys({"b": {"n": 1}, "a": 2}) == ["b", "a"]


def test_sorting_skips_parsed_tables():
    import tomlkit

    def keys(table):
        return list(tomllib.loads(tomlkit.dumps({"t": table}, sort_keys=True))["t"])

    assert keys({"b": 1, "a": 2}) == ["a", "b"]
    assert keys(tomlkit.parse("[t]\nb = 1\na = 2\n")["t"]) == ["a", "b"]


def test_aware_time_renders_invalid_toml():
    import tomlkit

    assert tomllib.loads(tomlkit.dumps({"t": datetime.time(8, 30)})) == {"t": datetime.time(8, 30)}
    try:
        text = tomlkit.dumps({"t": datetime.time(8, 30, tzinfo=datetime.UTC)})
    except (TypeError, ValueError):
        return
    assert "t" in tomllib.loads(text)


def test_sorting_skips_nested_lists():
    import tomlkit

    def rewritten(value):
        return tomllib.loads(tomlkit.dumps({"k": value}, sort_keys=True))["k"]

    assert list(rewritten([{"b": 1, "a": 2}])[0]) == ["a", "b"]
    assert list(rewritten([[{"b": 1, "a": 2}]])[0][0]) == ["a", "b"]
