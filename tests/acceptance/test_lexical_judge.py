import pytest

from pytest_eyeful import Defect, Finding, judges


@pytest.mark.parametrize(
    ("place", "match"),
    [
        (("a.py", 54), True),
        (("a.py", 55), False),
        (("a.py", 30), True),
        (("a.py", 20, 29), False),
        (("b.py", 40), False),
        (("a.py",), True),
        ((), True),
        (("b/a.py", 40), True),
        (("c/a.py", 40), False),
    ],
)
def test_the_position_gate(place, match):
    defect = Defect("empty basket divides by zero", "a.py", 40, 44)
    finding = Finding("Division by zero on empty baskets", *place)
    assert judges.Lexical().compare(finding, defect).match == match
    assert not judges.Lexical().compare(Finding("Rename this", *place), defect).match


def test_an_accent_is_the_same_in_one_character_or_two():
    finding, defect = Finding("cafe\u0301", "cafe\u0301.py"), Defect("café", "café.py")
    assert judges.Lexical().compare(finding, defect).strength == 1
