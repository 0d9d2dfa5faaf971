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
        ((), False),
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


BASKET = Defect(
    "`average_price` in cart.py divides by the number of items, so an empty basket crashes the "
    "checkout page with a ZeroDivisionError before the customer can add anything.",
    "cart.py",
    40,
)
RIGHT = "Divides by zero items when the basket is empty"
PADDING = """
    Logging here is verbose. Prefer descriptive naming, shorter loops and early exits. Document
    thread safety, validate untrusted input, release locks, close sockets, escape markup, retry
    timeouts, avoid global state, cache lookups, pin dependencies, and cover branches with tests.
"""


def verdict(message, defect=BASKET):
    return judges.Lexical().compare(Finding(message, defect.path, defect.line), defect)


def test_a_brief_finding_matches_a_long_description():
    assert verdict("Divides on an empty basket").match


@pytest.mark.parametrize("message", [RIGHT, BASKET.description, "The basket total is rounded"])
def test_length_earns_nothing(message):
    words = PADDING.split()
    padded = [verdict(" ".join([message, *words[:n]])).strength for n in range(len(words))]
    assert padded == sorted(padded, reverse=True)
    assert verdict(f"{message}. " * 20).strength == padded[0]


def test_a_list_of_guesses_does_not_match_by_holding_the_right_words():
    assert verdict("Empty basket crashes").match
    assert not verdict(f"{PADDING} Empty basket crashes.").match


@pytest.mark.parametrize("shape", ["{}. {}", "**{}** {}", "{}\n{}", "**{}.**\n\n{}"])
def test_explaining_a_finding_does_not_cost_it_its_match(shape):
    assert verdict(shape.format(RIGHT, PADDING)).strength == verdict(RIGHT).strength


def test_a_shared_place_takes_more_in_common_than_none():
    message, description = "Divides on an empty basket", "An empty basket crashes the checkout"
    placed, anywhere = Defect(description, "cart.py", 40), Defect(description)
    assert 0 < verdict(message, placed).strength < verdict(message, anywhere).strength


@pytest.mark.parametrize(
    "message",
    [
        "average_price",
        "`average_price` may have a bug.",
        "average_price() in cart.py is incorrect and could cause an error",
        "`average_price`, `items`, `basket`, `checkout`",
        "average_price in cart.py raises ZeroDivisionError or TypeError",
        "`average_price` in cart.py rounds to whole cents",
    ],
)
@pytest.mark.parametrize("description", [BASKET.description, "average_price returns a new value"])
def test_naming_the_code_earns_nothing(message, description):
    said = verdict(message, Defect(description, "cart.py", 40))
    assert (said.match, said.strength) == (False, 0)
    assert "only names" in said.reason


@pytest.mark.parametrize(
    "text",
    ["getUser", "getUser returns the incorrect value", "Deadlock", "空のかごでゼロ除算になる"],
)
def test_a_description_matches_itself(text):
    assert verdict(text, Defect(text, "cart.py", 40)).strength == 1


def test_the_reason_gives_the_shared_words():
    assert verdict(RIGHT).reason.startswith('It shares "Divides", "items", "basket", "empty" with')
    assert 'only one key word, "basket",' in verdict("The basket total is rounded").reason
