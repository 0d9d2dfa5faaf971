import contextlib
import functools
import io
import re
import signal
import types


@contextlib.contextmanager
def deadline():
    def expire(*_):
        raise TimeoutError("still running after a second")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


class Account:
    def __init__(self):
        self.owner = "ann"

    def balance(self):
        return 3

    def withdraw(self):
        raise LookupError("no funds")


def quiet(*args, **kwargs):
    return None


def test_keyword_only_call_printed_with_leading_comma(capsys):
    from boltons.debugutils import wrap_trace

    traced = wrap_trace({}, which="update", events="call")
    traced.update({}, a=1)
    assert "update({}, a=1)" in capsys.readouterr().out
    traced.update(a=1)
    assert "update(a=1)" in capsys.readouterr().out


def test_which_filter_stops_attribute_forwarding():
    from boltons.debugutils import wrap_trace

    assert wrap_trace(Account(), hook=quiet).owner == "ann"
    assert wrap_trace(Account(), hook=quiet, which="owner").owner == "ann"


def test_suppressed_exception_leaves_result_unbound():
    from boltons.debugutils import wrap_trace

    traced = wrap_trace(Account(), hook=lambda *a, **k: True, events="raise")
    assert traced.balance() == 3
    with contextlib.suppress(LookupError):
        traced.withdraw()


def test_callable_attribute_without_name_breaks_tracing():
    from boltons.debugutils import wrap_trace

    account = Account()
    assert wrap_trace(account, hook=quiet).balance() == 3
    account.at_least_five = functools.partial(max, 5)
    assert wrap_trace(account, hook=quiet).at_least_five(2) == 5


def test_addlist_mishandles_iterators():
    from boltons.dictutils import OrderedMultiDict

    found = OrderedMultiDict()
    found.addlist("a", [1, 2])
    assert found.getlist("a") == [1, 2]
    found.addlist("b", iter([]))
    assert "b" not in found
    found.addlist("c", iter([3, 4]))
    assert found.getlist("c") == [3, 4]


def test_update_drops_repeated_new_key():
    from boltons.dictutils import OrderedMultiDict

    found = OrderedMultiDict(old=0)
    found.update([("old", 1), ("old", 2), ("new", 1), ("new", 2)])
    assert found.getlist("old") == [1, 2]
    assert found.getlist("new") == [1, 2]


def test_update_extend_drops_keywords():
    from boltons.dictutils import OrderedMultiDict

    found = OrderedMultiDict(a=1)
    found.update_extend({"a": 2}, b=3)
    assert found.getlist("a") == [1, 2]
    assert found.getlist("b") == [3]


def test_update_extend_with_self_adds_last_values_only():
    from boltons.dictutils import OrderedMultiDict

    first, second = (OrderedMultiDict([("a", 1), ("a", 2)]) for _ in range(2))
    first.update_extend(second)
    assert first.getlist("a") == [1, 2, 1, 2]
    with deadline():
        second.update_extend(second)
    assert second.getlist("a") == [1, 2, 1, 2]


def test_narrowed_permissions_keep_old_bits():
    from boltons.fileutils import FilePerms

    permissions = FilePerms(user="rwx", other="rwx")
    assert int(permissions) == 0o707
    permissions.other = "r"
    assert int(permissions) == 0o704


def test_trailing_separator_deepens_search(tmp_path):
    from boltons.fileutils import iter_find_files

    (tmp_path / "a").mkdir()
    (tmp_path / "a/x.txt").touch()
    assert len(list(iter_find_files(f"{tmp_path}/", "*.txt", max_depth=1))) == 1
    assert list(iter_find_files(f"{tmp_path}/", "*.txt", max_depth=0)) == []


def test_empty_pattern_list_matches_every_file(tmp_path):
    from boltons.fileutils import iter_find_files

    (tmp_path / "x.txt").touch()
    assert len(list(iter_find_files(str(tmp_path), ["*.txt"]))) == 1
    with contextlib.suppress(ValueError):
        assert list(iter_find_files(str(tmp_path), [])) == []


def test_spooled_write_returns_no_count():
    from boltons.ioutils import SpooledBytesIO

    with SpooledBytesIO() as spool:
        written = spool.write(b"abc")
        assert spool.getvalue() == b"abc"
        assert written == 3


def test_rollover_after_partial_read_skips_text():
    from boltons.ioutils import SpooledStringIO

    for text in ("abcdefgh", "éabcdefg"):
        with SpooledStringIO() as spool:
            spool.write(text)
            spool.seek(0)
            start = spool.read(2)
            spool.rollover()
            assert start + spool.read() == text


def test_backoff_from_zero_misses_small_stop():
    from boltons.iterutils import backoff_iter

    assert list(backoff_iter(0, 4)) == [0, 1, 2, 4]
    for stop in (0.5, 0.25, 0.1):
        assert list(backoff_iter(0, stop))[-1:] == [stop]


def test_remap_cache_confuses_reused_ids():
    from boltons.iterutils import default_enter, remap

    def enter(path, key, value):
        if isinstance(value, types.SimpleNamespace):
            return {}, [("ids", [value.id])]
        return default_enter(path, key, value)

    rows = [types.SimpleNamespace(id=n) for n in range(200)]
    assert remap(rows[:1], enter=enter) == [{"ids": [0]}]
    assert remap(rows, enter=enter) == [{"ids": [n]} for n in range(200)]


def test_uncached_remap_loops_on_cycle():
    from boltons.iterutils import default_enter, remap

    def enter(path, key, value):
        assert next(steps, None), "the cycle is followed without end"
        return default_enter(path, key, value)

    steps, ring = iter(range(1, 500)), [1]
    assert remap([ring, ring], enter=enter, cache=False) == [[1], [1]]
    ring.append(ring)
    with contextlib.suppress(ValueError, RecursionError):
        assert remap(ring, enter=enter, cache=False)[0] == 1


def test_rel_seek_of_one_refused():
    from boltons.jsonutils import JSONLIterator

    assert list(JSONLIterator(io.StringIO("1\n2\n"), rel_seek=0.0)) == [1, 2]
    assert list(JSONLIterator(io.StringIO("1\n2\n"), rel_seek=1.0)) == []


def test_rel_seek_mixes_characters_and_bytes(tmp_path):
    from boltons.jsonutils import JSONLIterator

    path = tmp_path / "rows.jsonl"
    for ending in ("e" * 10, "é" * 10):
        path.write_text(f'"{"a" * 100}{ending}"\n[7]\n', encoding="utf-8")
        with path.open(encoding="utf-8") as file:
            assert list(JSONLIterator(file, rel_seek=0.25)) == [[7]]


def test_rel_seek_fails_on_binary_file():
    from boltons.jsonutils import JSONLIterator

    data = b"11111111\n2\n"
    assert list(JSONLIterator(io.BytesIO(data))) == [11111111, 2]
    with deadline():
        assert list(JSONLIterator(io.BytesIO(data), rel_seek=0.25)) == [2]


def test_slice_deletion_bounds_not_clamped():
    from boltons.listutils import BarrelList

    items = BarrelList(range(6))
    del items[1:2]
    assert list(items) == [0, 2, 3, 4, 5]
    del items[-100:2]
    assert list(items) == [3, 4, 5]


def test_stepped_slice_deletes_wrong_items():
    from boltons.listutils import BarrelList

    items = BarrelList(range(9))
    del items[7:8]
    assert list(items) == [0, 1, 2, 3, 4, 5, 6, 8]
    del items[2:6:2]
    assert list(items) == [0, 1, 3, 5, 6, 8]


def test_mailbox_flush_never_ends(tmp_path):
    from boltons.mboxutils import mbox_readonlydir

    box = mbox_readonlydir(str(tmp_path / "mail"))
    keys = [box.add(f"Subject: {subject}\n\nhello\n") for subject in "ab"]
    box.flush()
    assert len(box) == 2
    box.remove(keys[0])
    with deadline():
        box.close()
    assert re.findall("Subject: (.)", (tmp_path / "mail").read_text()) == ["b"]


def test_difference_consumes_iterator():
    from boltons.setutils import IndexedSet

    assert list(IndexedSet([1, 2, 3]).difference([3, 2])) == [1]
    assert list(IndexedSet([1, 2, 3]).difference(iter([3, 2]))) == [1]


def test_symmetric_update_toggles_duplicates():
    from boltons.setutils import IndexedSet

    for other in ([2, 3], [2, 2, 3, 3]):
        items = IndexedSet([1, 2])
        items.symmetric_difference_update(other)
        assert list(items) == [1, 3]


def test_histogram_of_zero_spread_divides_by_zero():
    from boltons.statsutils import Stats

    for data in (list(range(10)), [1] * 9 + [5]):
        assert sum(count for _, count in Stats(data).get_histogram_counts()) == 10


def test_empty_replacement_map_crashes():
    from boltons.strutils import MultiReplace

    assert MultiReplace({"a": "o"}).sub("map") == "mop"
    assert MultiReplace({}).sub("map") == "map"


def test_replacement_backreferences_renumbered():
    from boltons.strutils import MultiReplace

    assert MultiReplace({"x": "y", "(o)o": "u"}, regex=True).sub("x moon") == "y mun"
    with contextlib.suppress(ValueError):
        assert MultiReplace({"x": "y", r"(o)\1": "u"}, regex=True).sub("x moon") == "y mun"


def test_compiled_pattern_loses_flags():
    from boltons.strutils import MultiReplace

    replacer = MultiReplace({re.compile("red", re.IGNORECASE): "blue"})
    assert replacer.sub("red") == "blue"
    assert replacer.sub("RED") == "blue"


def test_shell_separator_ignored():
    from boltons.strutils import escape_shell_args

    for style in ("sh", "cmd"):
        assert escape_shell_args(["a", "b"], style=style) == "a b"
        assert escape_shell_args(["a", "b"], sep="\t", style=style) == "a\tb"


def test_singularize_leaves_e_of_es_plural():
    from boltons.strutils import singularize

    assert singularize("tables") == "table"
    assert [singularize(word) for word in ("boxes", "churches")] == ["box", "church"]


def test_bottom_metadata_inside_main_table():
    from boltons.tableutils import Table

    table = Table([[1], [2]], headers=["n"], metadata={"source": "survey"})
    for place in (True, "bottom"):
        tags = re.findall("</?table", table.to_html(with_metadata=place))
        assert tags == ["<table", "</table"] * 2


def test_context_includes_line_zero():
    from boltons.tbutils import ContextualCallpoint

    def lines_before(number):
        scope = {"capture": ContextualCallpoint.from_current}
        exec("\n" * (number - 1) + "point = capture()", scope)
        return [line.lineno for line in scope["point"].pre_lines]

    assert lines_before(20) == list(range(12, 20))
    assert lines_before(3) == [1, 2]


def test_navigate_carries_credentials_to_other_host():
    from boltons.urlutils import URL

    base = URL("http://ann:secret@one.example:8080/a")
    assert base.navigate("/x").password == "secret"
    assert base.navigate("//two.example/x").to_text() == "http://two.example/x"


def test_navigate_treats_hostless_scheme_as_relative():
    from boltons.urlutils import URL

    base = URL("http://one.example/a/b")
    assert base.navigate("c").to_text() == "http://one.example/a/c"
    assert base.navigate("mailto:ann@two.example").to_text() == "mailto:ann@two.example"


def test_navigate_skips_normalizing_absolute_url():
    from boltons.urlutils import URL

    base = URL("http://one.example/")
    assert base.navigate("/a/../b").path == "/b"
    assert base.navigate("http://two.example/a/../b").path == "/b"


def test_navigate_loses_ipv6_brackets():
    from boltons.urlutils import URL

    assert URL("http://one.example/a").navigate("b").to_text() == "http://one.example/b"
    assert URL("http://[2001:db8::1]/a").navigate("b").to_text() == "http://[2001:db8::1]/b"
