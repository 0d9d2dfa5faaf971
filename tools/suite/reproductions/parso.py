def test_declaration_on_unterminated_line_missed():
    from parso.utils import python_bytes_to_unicode

    for text in ("# coding: latin-1\nname = 'é'\n", "# coding: latin-1, by René"):
        assert python_bytes_to_unicode(text.encode("latin-1")) == text


def test_coding_matched_outside_comments():
    from parso.utils import python_bytes_to_unicode

    declared = "# coding=latin-1\nname = 'é'\n"
    assert python_bytes_to_unicode(declared.encode("latin-1")) == declared
    plain = "def load(path, encoding=None):\n    pass\n"
    assert python_bytes_to_unicode(plain.encode()) == plain
