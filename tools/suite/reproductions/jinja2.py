import contextlib
import random
import sys
import zipfile

import pytest


def render(source, autoescape=False, **values):
    from jinja2 import Environment

    return Environment(autoescape=autoescape).from_string(source).render(values)


def load_page(location, name, *path):
    from jinja2 import Environment, PackageLoader

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(str(location))
        try:
            return Environment(loader=PackageLoader(name, *path)).get_template("page.txt").render()
        finally:
            sys.modules.pop(name, None)
            sys.path_importer_cache.pop(str(location), None)


def make_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_missing_filter_stub_rejects_keywords():
    from jinja2 import TemplateRuntimeError

    with pytest.raises(TemplateRuntimeError):
        render("{% if x %}{{ x|unknown(1) }}{% endif %}", x=1)
    with pytest.raises(TemplateRuntimeError):
        render("{% if x %}{{ x|unknown(size=1) }}{% endif %}", x=1)


def test_set_block_filter_arguments_not_analysed():
    assert render("{% set x | replace('a', 'o') %}cat{% endset %}{{ x }}") == "cot"
    assert render("{% set x | replace('a', y) %}cat{% endset %}{{ x }}", y="o") == "cot"


def test_set_block_filter_result_forced_to_markup():
    assert render("{% set x | trim %} <b> {% endset %}{{ x }}", autoescape=True) == "<b>"
    stripped = "{% set x | striptags %}{{ text }}{% endset %}{{ x }}"
    assert "<b>" not in render(stripped, autoescape=True, text="<b>")
    assert render("{% set x | int %}4{% endset %}{{ x * 2 }}", autoescape=True) == "8"


def test_negative_base_of_power_loses_grouping():
    assert render("{{ base ** n }}", base=-3, n=2) == "9"
    assert render("{{ (-3) ** n }}", n=2) == "9"


def test_extraction_keeps_string_after_non_string():
    from jinja2 import Environment
    from jinja2.ext import extract_from_ast

    def extract(source):
        return list(extract_from_ast(Environment().parse(source), babel_style=False))

    assert extract("{{ ngettext('cat', 'cats', n) }}") == [(1, "ngettext", ("cat", "cats"))]
    assert extract("{{ ngettext(word, 'cats', n) }}") == []


def test_directed_rounding_moves_exact_values():
    assert render("{{ 1.101|round(2, 'ceil') }}") == "1.11"
    assert render("{{ 1.1|round(2, 'ceil') }}") == "1.1"
    assert render("{{ 0.29|round(2, 'floor') }}") == "0.29"


def test_round_returns_int_for_int():
    assert render("{{ 7.2|round }}") == "7.0"
    assert render("{{ 7|round }}") == "7.0"


def test_rest_of_path_looked_up_on_default():
    source = "{{ rows|map(attribute='tags.0', default='none')|join }}"
    assert render(source, rows=[{"tags": []}]) == "none"
    assert render(source, rows=[{}]) == "none"


def test_zipped_package_root_path_not_found(tmp_path):
    files = {
        "zipped/__init__.py": "",
        "zipped/page.txt": "top",
        "zipped/templates/page.txt": "inner",
    }
    archive = make_zip(tmp_path / "a.zip", files)
    assert load_page(archive, "zipped") == "inner"
    assert load_page(archive, "zipped", "") == "top"
    assert load_page(archive, "zipped", ".") == "top"


def test_single_module_templates_not_found(tmp_path):
    for folder in (tmp_path / "templates", tmp_path / "whole/templates"):
        folder.mkdir(parents=True)
        (folder / "page.txt").write_text("hello")
    (tmp_path / "whole/__init__.py").touch()
    (tmp_path / "lone.py").touch()
    assert load_page(tmp_path, "whole") == "hello"
    assert load_page(tmp_path, "lone") == "hello"


def test_zipped_single_module_raises_type_error(tmp_path):
    files = {
        "whole/__init__.py": "",
        "whole/templates/page.txt": "a",
        "lone.py": "",
        "templates/page.txt": "b",
    }
    archive = make_zip(tmp_path / "a.zip", files)
    assert load_page(archive, "whole") == "a"
    with contextlib.suppress(ValueError):
        assert load_page(archive, "lone") == "b"


def test_repeated_keyword_leaks_python_syntax_error():
    from jinja2 import TemplateSyntaxError

    assert render("{{ dict(a=1, b=2)|length }}") == "2"
    with pytest.raises(TemplateSyntaxError):
        render("{{ dict(a=1, a=2)|length }}")


def test_lorem_word_gets_comma_and_full_stop():
    state = random.getstate()
    random.seed(1)
    try:
        text = render("{{ lipsum(200, html=False) }}")
    finally:
        random.setstate(state)
    assert len(text.split("\n\n")) == 200
    assert ",." not in text


def test_lorem_equal_bounds_raise():
    assert len(render("{{ lipsum(1, html=False, min=6, max=7) }}").split()) in (6, 7)
    assert len(render("{{ lipsum(1, html=False, min=6, max=6) }}").split()) == 6
