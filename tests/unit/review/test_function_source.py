"""What of a test module reaches a function's sandbox."""

import pytest

from pytest_eyeful.review.function.excerpt import excerpt

MODULE = """\
import pytest, pytest_eyeful
from pytest_eyeful import datasets, reviewers
{}
def review(change): return bot.review(change, RULES)
def test_variant(): assert VARIANT
"""


@pytest.mark.parametrize(
    "code",
    [
        "@rule\ndef empty(change): return pytest_eyeful.Finding('x')",
        "@rule\ndef test_is_missing(change): return []",
        "VARIANT = other.configure('x')",
        "import rules as VARIANT",
        "def check_empty(change): return []",
        "VARIANT = 1\ndef find(): return globals()",
        "def add(x): RULES.append(x)\nALL = [reviewers.Function(add('x'), review)]",
    ],
)
def test_what_may_affect_the_function_is_kept(code):
    assert code in excerpt(MODULE.format(code), "review")


@pytest.mark.parametrize(
    "code",
    [
        "VARIANT = 'gone'",
        "@pytest.fixture\ndef gone(): return 1",
        "def pytest_configure(config): gone()",
        "ALL = [pytest_eyeful.reviewers.Function('gone', review)]",
        "FILE = Path('gone.json')\nROWS = json.loads(FILE.read_text())\nDATA = datasets.of(ROWS)",
    ],
)
def test_what_serves_only_the_tests_is_dropped(code):
    kept = excerpt(MODULE.format(code), "review")
    assert "gone" not in kept
    assert "test_variant" not in kept
