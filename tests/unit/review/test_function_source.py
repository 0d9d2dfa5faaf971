"""What of a test module reaches a function's sandbox, and which settings are refused."""

import sys
from types import ModuleType

import pytest

from pytest_eyeful.review.function.excerpt import excerpt
from pytest_eyeful.review.function.lost_settings import lost_setting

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


@pytest.fixture
def is_lost(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bot", bot := ModuleType("bot"))
    bot.__file__ = str(tmp_path / "bot.py")

    def is_lost(code, *, excerpted=False):
        source = f"import bot\n{code}\n"
        (file := tmp_path / "test_bot.py").write_text(source)
        sandboxed = excerpt(source, "review") if excerpted else ""
        return lost_setting(file, {tmp_path / "bot.py"}, sandboxed) is not None

    return is_lost


@pytest.mark.parametrize(
    "code",
    [
        "bot.STRICT = True",
        "bot.LIMITS['lines'] += 1",
        "bot.RULES.append('x')",
        "VARIANT = bot.configure('x')",
        "from bot import configure as use\nuse('x')",
        "limits = bot.LIMITS\nlimits['lines'] = 1",
        "setattr(bot, 'STRICT', True)",
        "tighten(bot)",
        "@bot.rule\ndef empty(change): pass",
        "def tighten(): bot.STRICT = True\ntighten()",
        "def pytest_configure(config): bot.STRICT = True",
        "@fixture(autouse=True)\ndef strict(monkeypatch): monkeypatch.setattr('bot.STRICT', True)",
        "def test_review(reviewer): bot.STRICT = True",
    ],
)
def test_a_change_to_the_functions_module_is_found(is_lost, code):
    assert is_lost(code)


@pytest.mark.parametrize(
    "code",
    [
        "Function('mine', bot.review, params={'prompt': bot.PROMPT.replace('a', 'b')})",
        "def review(change): return bot.review(change)\nFunction('mine', review)",
        "def test_parsing(): assert bot.parse('x')",
        "import sys\nsys.path.append('x')",
    ],
)
def test_other_uses_of_it_are_allowed(is_lost, code):
    assert not is_lost(code)


def test_a_change_is_allowed_only_where_the_sandbox_makes_it_too(is_lost):
    assert not is_lost("bot.STRICT = True", excerpted=True)
    assert is_lost("def pytest_configure(config): bot.STRICT = True", excerpted=True)


@pytest.mark.parametrize(
    "hook", ["global STRICT; STRICT = True", "LIMITS['lines'] = 1", "configure()"]
)
def test_a_hook_may_not_change_what_a_function_beside_it_uses(is_lost, hook):
    code = "def review(change): return STRICT, LIMITS, configure\ndef configure(): bot.use('x')\n"
    assert not is_lost(code, excerpted=True)
    assert is_lost(f"{code}def pytest_configure(config): {hook}", excerpted=True)
