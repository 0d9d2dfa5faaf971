import ast
import io


def test_nested_parentheses_in_mapping_key():
    from pyflakes.checker import Checker

    for key in ("size", "size(cm)"):
        source = f"'%({key})s' % {{'{key}': 1}}"
        assert Checker(ast.parse(source)).messages == []


def test_zero_offset_misplaces_caret():
    from pyflakes.reporter import Reporter

    def caret(offset):
        errors = io.StringIO()
        Reporter(io.StringIO(), errors).syntaxError("a.py", "bad", 1, offset, "@decorate\n")
        return errors.getvalue().splitlines()[-1].find("^")

    assert caret(3) == 2
    assert caret(0) <= 0
