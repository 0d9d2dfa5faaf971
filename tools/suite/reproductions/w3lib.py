def test_detected_utf16_uses_machine_order():
    from w3lib.encoding import html_to_unicode

    body = "text".encode("utf-16-be")
    assert html_to_unicode("text/html; charset=utf-16", body)[1] == "text"
    assert html_to_unicode(None, body, auto_detect_fun=lambda _: "utf-16")[1] == "text"


def test_base_tag_misread():
    from w3lib.html import get_base_url

    page = "https://a.example/"
    assert get_base_url('<base href="docs/">', page) == f"{page}docs/"
    assert get_base_url("<base href=docs/ >", page) == f"{page}docs/"
    assert get_base_url("<script>s = '<base href=\"docs/\">'</script>", page) == page


def test_base_href_entities_not_decoded():
    from w3lib.html import get_base_url

    page = "https://a.example/"
    assert get_base_url('<base href="/?x=1">', page) == f"{page}?x=1"
    assert get_base_url('<base href="/?x=1&amp;y=2">', page) == f"{page}?x=1&y=2"


def test_closing_tag_with_space_missed():
    from w3lib.html import remove_tags_with_content

    assert remove_tags_with_content("1<em>x</em>2", ("em",)) == "12"
    assert remove_tags_with_content("1<em>x</em >2", ("em",)) == "12"


def test_self_closing_tag_swallows_text():
    from w3lib.html import remove_tags_with_content

    assert remove_tags_with_content("1<svg/>2", ("svg",)) == "12"
    assert remove_tags_with_content("1<svg/>2<svg>x</svg>3", ("svg",)) == "123"


def test_nested_tags_leave_content():
    from w3lib.html import remove_tags_with_content

    assert remove_tags_with_content("1<div>x</div>2<div>y</div>3", ("div",)) == "123"
    assert remove_tags_with_content("1<div><div>x</div>y</div>2", ("div",)) == "12"


def test_surrogate_reference_not_encodable():
    from w3lib.html import replace_entities

    assert replace_entities("a&#x42;c") == "aBc"
    assert replace_entities("a&#xD800;c") in {"a\ufffdc", "ac"}


def test_keep_iterator_used_up():
    from w3lib.html import replace_entities

    assert replace_entities("&lt;&gt;&lt;", keep=["lt"]) == "&lt;>&lt;"
    assert replace_entities("&lt;&gt;&lt;", keep=iter(["lt"])) == "&lt;>&lt;"


def test_html5_entities_dropped():
    from w3lib.html import replace_entities

    assert replace_entities("it&#39;s &quot;") == "it's \""
    assert replace_entities("it&apos;s &comma;") == "it's ,"


def test_very_long_decimal_reference_raises():
    from w3lib.html import replace_entities

    assert replace_entities("a&#66;c") == "aBc"
    assert replace_entities(f"a&#{'0' * 5000}9999999;c") in {"ac", "a\ufffdc"}


def test_mixed_case_keep_ignored():
    from w3lib.html import replace_entities

    assert replace_entities("&ouml;&lt;", keep=["ouml"]) == "&ouml;<"
    assert replace_entities("&Ouml;&lt;", keep=["Ouml"]) == "&Ouml;<"


def test_token_used_as_template():
    from w3lib.html import replace_tags

    assert replace_tags("a<br>b", "/") == "a/b"
    assert replace_tags("a<br>b", "\\") == "a\\b"


def test_non_utf8_parameters_corrupted():
    from w3lib.url import add_or_replace_parameter

    url = "https://a.example/?q=caf"
    assert add_or_replace_parameter(f"{url}%C3%A9", "p", "2") == f"{url}%C3%A9&p=2"
    assert add_or_replace_parameter(f"{url}%E9", "p", "2") == f"{url}%E9&p=2"
