import contextlib
import gc
import weakref
from xml.etree import ElementTree


def fragment(document, **options):
    import xmltodict

    return xmltodict.unparse(document, full_document=False, **options)


def assert_refused_or_well_formed(document):
    import xmltodict

    with contextlib.suppress(ValueError):
        ElementTree.fromstring(xmltodict.unparse(document))


def test_streamed_items_kept_in_memory():
    import xmltodict

    seen, alive = [], []

    def note(path, item):
        seen.append(weakref.ref(item))
        gc.collect()
        alive.append(sum(ref() is not None for ref in seen))
        return True

    xml = "<a>" + "<b><c>1</c></b>" * 6 + "</a>"
    xmltodict.parse(
        xml, item_depth=2, item_callback=note, dict_constructor=type("Item", (dict,), {})
    )
    assert len(seen) == 6
    assert max(alive) <= 2


def test_separator_inserted_between_chunks():
    import xmltodict

    assert xmltodict.parse("<a>one<b/>two</a>", cdata_separator="|")["a"]["#text"] == "one|two"
    text = "line\n" * 5000 + "end"
    assert xmltodict.parse(f"<a>{text}</a>", cdata_separator="|") == {"a": text}


def test_list_value_absorbs_repeated_key():
    import xmltodict

    def split(path, key, value):
        return key, value.split() if key == "b" else value

    assert xmltodict.parse("<a><b>1 2</b></a>", postprocessor=split) == {"a": {"b": ["1", "2"]}}
    assert xmltodict.parse("<a><b>1 2</b><b>3</b></a>", postprocessor=split) == {
        "a": {"b": [["1", "2"], ["3"]]}
    }


def test_bytes_values_not_decoded():
    assert fragment({"a": "hi"}) == "<a>hi</a>"
    with contextlib.suppress(TypeError, ValueError):
        assert fragment({"a": b"hi"}) == "<a>hi</a>"
    with contextlib.suppress(TypeError, ValueError):
        assert fragment({"a": {"@x": b"hi"}}) == '<a x="hi"></a>'


def test_xmlns_ignores_attr_prefix():
    assert fragment({"a": {"@xmlns": {"p": "urn:p"}}}) == '<a xmlns:p="urn:p"></a>'
    assert fragment({"a": {"_xmlns": {"p": "urn:p"}}}, attr_prefix="_") == '<a xmlns:p="urn:p"></a>'


def test_forbidden_characters_written():
    assert fragment({"a": "x\ty"}) == "<a>x\ty</a>"
    assert_refused_or_well_formed({"a": "x\x01y"})
    assert_refused_or_well_formed({"a": {"@b": "x\x01y"}})


def test_forced_list_text_written_as_repr():
    import xmltodict

    xml = '<a x="1">hi</a>'
    assert fragment(xmltodict.parse(xml)) == xml
    assert fragment(xmltodict.parse(xml, force_list=True)) == xml


def test_boolean_attribute_capitalised():
    assert fragment({"a": True}) == "<a>true</a>"
    assert fragment({"a": {"@on": True}}) == '<a on="true"></a>'


def test_tuple_of_comments_written_as_repr():
    assert fragment({"a": {"#comment": ["x", "y"]}}) == "<a><!--x--><!--y--></a>"
    assert fragment({"a": {"#comment": ("x", "y")}}) == "<a><!--x--><!--y--></a>"


def test_empty_root_list_gives_rootless_document():
    import xmltodict

    assert xmltodict.unparse({"a": ["x"]}).endswith("<a>x</a>")
    assert_refused_or_well_formed({"a": []})
