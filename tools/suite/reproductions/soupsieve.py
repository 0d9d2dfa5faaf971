import contextlib

import pytest


def document(markup):
    from bs4 import BeautifulSoup

    return BeautifulSoup(markup, "html.parser")


def count(selector, tree):
    import soupsieve

    return len(soupsieve.select(selector, tree))


def test_dev_number_not_validated():
    from soupsieve.__meta__ import Version

    assert Version(1, 2, 3, ".dev", dev=4).dev == 4
    with pytest.raises((TypeError, ValueError)):
        Version(1, 2, 3, ".dev", dev=-1)


def test_version_with_trailing_garbage_accepted():
    from soupsieve.__meta__ import parse_version

    assert parse_version("1.2.3")[:3] == (1, 2, 3)
    with pytest.raises(ValueError, match=r"."):
        parse_version("1.2.3junk")


def test_detached_tree_forms_resolved_wrongly():
    tree = document('<form><input type="submit"></form>')
    assert count(":default", tree) == 1
    assert count(":default", tree.form.extract()) == 1
    tree = document('<div><form><input type="submit" form="elsewhere"></form></div>')
    assert count(":default", tree) == 0
    assert count(":default", tree.div.extract()) == 1


def test_week_year_outside_four_digits_raises():
    for year in ("2020", "0999", "10000"):
        tree = document(f'<input type="week" min="{year}-W10" value="{year}-W05">')
        assert count(":out-of-range", tree) == 1


def test_attribute_pattern_flags_wrong():
    assert count('[title="k" i]', document('<p title="K"></p>')) == 1
    assert count('[title="k" i]', document('<p title="\N{KELVIN SIGN}"></p>')) == 0
    tree = document('<item type="one\ntwo"></item>')
    tree.is_xml = tree.known_xml = True
    assert count('[type*="two"]', tree) == 1


def test_attribute_match_ignores_trailing_newline():
    for selector in ("[title=x]", "[title$=x]", "[title|=x]"):
        assert count(selector, document('<p title="x"></p>')) == 1
        assert count(selector, document('<p title="x\n"></p>')) == 0


def test_validation_consumes_iterator_of_pairs():
    from soupsieve.css_types import CustomSelectors

    pairs = [(":--text", "p")]
    assert dict(CustomSelectors(pairs)) == dict(pairs)
    with contextlib.suppress(TypeError):
        assert dict(CustomSelectors(iter(pairs))) == dict(pairs)


def test_error_at_end_of_multiline_pattern_misplaced():
    from soupsieve.util import get_pattern_context

    assert get_pattern_context("a,\nb >", 5)[1:] == (2, 3)
    context, line, column = get_pattern_context("a,\nb >", 6)
    assert (line, column) == (2, 4)
    assert "^" in context
