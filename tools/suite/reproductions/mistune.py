def figure(content):
    from mistune import create_markdown
    from mistune.directives import FencedDirective, Figure

    render = create_markdown(plugins=[FencedDirective([Figure()])])
    return render("~~~{figure} cat.png\n" + content + "\n~~~\n")


def test_upper_case_closing_tag_never_ends_block():
    from mistune import html

    assert "<h1>After</h1>" in html("<pre>\nx\n</pre>\n\n# After\n")
    assert "<h1>After</h1>" in html("<PRE>\nx\n</PRE>\n\n# After\n")


def test_figure_content_without_tokens_raises():
    assert "<figcaption>A cat</figcaption>" in figure("A cat")
    assert "cat.png" in figure("[source]: /cats")


def test_figure_without_caption_drops_content():
    assert "whiskers" in figure("A cat\n\n- whiskers")
    rendered = figure("- whiskers")
    assert "whiskers" in rendered or "error" in rendered


def test_toc_id_not_escaped():
    from mistune.toc import render_toc_ul

    assert '<a href="#start">Start</a>' in render_toc_ul([(1, "start", "Start")])
    assert '" title="' not in render_toc_ul([(1, 'start" title="added', "Start")])


def test_ipv6_host_brackets_are_encoded():
    from mistune import html

    assert 'href="http://example.org/a%20b"' in html("[x](<http://example.org/a b>)")
    assert 'href="http://[2001:db8::1]/a"' in html("[x](http://[2001:db8::1]/a)")
