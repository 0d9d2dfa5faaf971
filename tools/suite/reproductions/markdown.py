def render(text, *extensions, **options):
    import markdown

    names = [f"markdown.extensions.{name}" for name in extensions]
    return markdown.markdown(text, extensions=names, **options)


def test_abbreviation_with_symbol_at_edge_unmatched():
    assert ">SQL</abbr>" in render("Use SQL here\n\n*[SQL]: A language", "abbr")
    assert ">C++</abbr>" in render("Use C++ here\n\n*[C++]: A language", "abbr")


def test_empty_abbreviation_wrapped_in_tail():
    import markdown
    from markdown.extensions.abbr import AbbrExtension

    def convert(title):
        extension = AbbrExtension(glossary={"SQL": title})
        return markdown.markdown("*Use* SQL here", extensions=[extension])

    assert ">SQL</abbr>" in convert("A language")
    assert convert("") == "<p><em>Use</em> SQL here</p>"


def test_admonition_class_matched_by_substring():
    source = '<div class="{}" markdown="1">\nwords\n</div>\n\n    x = 1'
    assert "<code>x = 1" in render(source.format("box"), "admonition", "md_in_html")
    assert "<code>x = 1" in render(source.format("no-admonitions"), "admonition", "md_in_html")


def test_admonition_item_text_moved_after_children():
    html = render("!!! note\n    - first\n\n        last", "admonition")
    assert html.index("first") < html.index("last")
    html = render("!!! note\n    - first\n        - second\n\n        last", "admonition")
    assert html.index("first") < html.index("second") < html.index("last")


def test_attribute_list_before_last_inline_consumed():
    assert render("# one {#x}", "attr_list") == '<h1 id="x">one</h1>'
    assert render("# one {#x} *two*", "attr_list") == "<h1>one {#x} <em>two</em></h1>"


def test_code_header_discards_configured_hl_lines():
    from markdown.extensions.codehilite import CodeHilite

    def highlighted(header, **options):
        code = CodeHilite(f"{header}\na = 1\nb = 2", use_pygments=False, **options)
        code.hilite()
        return code.options.get("hl_lines")

    assert highlighted(':::python hl_lines="1"') == [1]
    assert highlighted(":::python", hl_lines=[2]) == [2]


def test_space_in_code_header_taken_for_path():
    from markdown.extensions.codehilite import CodeHilite

    def convert(header):
        return CodeHilite(f"{header}\na = 1", use_pygments=False).hilite()

    assert ":::" not in convert(":::python")
    assert "#!/usr/bin/env python" in convert("#!/usr/bin/env python")
    html = convert("::: python")
    assert not (":::" in html and "language-python" in html)


def test_definition_after_empty_paragraph_crashes():
    assert "<dt>term</dt>" in render("term\n\n: meaning", "def_list", "md_in_html")
    assert "meaning" in render('<p markdown="1"></p>\n\n: meaning', "def_list", "md_in_html")


def test_footnote_dedent_ignores_tab_length():
    source = "Text[^n]\n\n[^n]: Note\n\n\t\tx = 1"
    assert "<code>x = 1" in render(source, "footnotes")
    assert "<code>x = 1" in render(source, "footnotes", tab_length=8)


def test_footnote_continuation_ignores_tab_length():
    source = "Text[^n]\n\n[^n]: Note\n\n\tcontinued"
    start = '<div class="footnote">'
    assert "continued" in render(source, "footnotes").partition(start)[2]
    assert "continued" in render(source, "footnotes", tab_length=2).partition(start)[2]


def test_nested_footnote_definition_crashes():
    source = "Text[^a] and[^c]\n\n[^a]: outer[^b]\n\n{}[^b]: inner\n\n[^c]: final"
    assert "final" in render(source.format(""), "footnotes")
    html = render(source.format("    "), "footnotes")
    assert "outer" in html
    assert "final" in html


def test_meta_swallows_leading_rule():
    assert render("---\ntitle: x\n---\n\nBody", "meta") == "<p>Body</p>"
    assert render("---\n\nBody", "meta") == "<hr />\n<p>Body</p>"


def test_meta_swallows_leading_ellipsis_line():
    assert render("---\ntitle: x\n...\n\nBody", "meta") == "<p>Body</p>"
    assert "and so it began" in render("... and so it began\n\nBody", "meta")


def test_toc_id_keeps_escape_placeholder():
    import markdown

    def token_id(source):
        md = markdown.Markdown(
            extensions=["markdown.extensions.toc", "markdown.extensions.attr_list"]
        )
        assert 'id="a_b"' in md.convert(source)
        return md.toc_tokens[0]["id"]

    assert token_id("# Title {#a_b}") == "a_b"
    assert token_id(r"# Title {#a\_b}") == "a_b"


def test_link_with_quote_then_parenthesis_garbled():
    assert render("[x](ab(c)) after") == '<p><a href="ab(c)">x</a> after</p>'
    assert render("[x](a'b(c)) after") == """<p><a href="a'b(c)">x</a> after</p>"""
