import importlib.util
import itertools
import sys

import pytest

from pytest_eyeful import judges
from pytest_eyeful.engine.identity import identify

NUMBERS = itertools.count()


@pytest.fixture
def identity_of(tmp_path, monkeypatch):
    """Of the `judge` of a module, in which SETTING is replaced."""

    def load(code, setting):
        path = tmp_path / f"judge{next(NUMBERS)}.py"
        path.write_text(f"from pytest_eyeful import judges\n{code.replace('SETTING', setting)}")
        spec = importlib.util.spec_from_file_location(path.stem, path)
        monkeypatch.setitem(sys.modules, path.stem, module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return identify(module.judge)

    return load


KEEPS = "class Mine:\n    def __init__(self, kept): self.kept = kept\n"


@pytest.mark.parametrize(
    "code",
    [
        "class Mine(judges.Lexical):\n    version = 'SETTING'\njudge = Mine()",
        "class Mine(judges.Lexical):\n    def compare(self, a, b): return SETTING\njudge = Mine()",
        "class Mine(judges.Lexical):\n    version = '1'\njudge = Mine(threshold=0.SETTING)",
        "class Base:\n    def compare(self): return SETTING\nclass Mine(Base): ...\njudge = Mine()",
        "PROMPT = 'SETTING'\nclass Mine:\n    def compare(self): return PROMPT\njudge = Mine()",
        "def ask(): return SETTING\nclass Mine:\n    def compare(self): ask()\njudge = Mine()",
        f"{KEEPS}judge = Mine(['SETTING'])",
        f"{KEEPS}judge = Mine({{'words': {{'a', 'SETTING'}}}})",
        f"{KEEPS}judge = Mine([judges.Lexical(threshold=0.SETTING)])",
        f"{KEEPS}judge = Mine(Mine(SETTING))",
        f"{KEEPS}judge = Mine(lambda: SETTING)",
    ],
)
def test_whatever_changes_a_judge_changes_its_identity(identity_of, code):
    first, same, other = (identity_of(code, setting) for setting in "112")
    assert first == same
    assert first != other
    assert first.version != judges.Lexical().identity.version


CHAIN = "".join(f"def f{n}(): return f{n + 1}() or f0\n" for n in range(20))


@pytest.mark.parametrize(
    ("imported", "call", "helper"),
    [
        ("import kin.helper", "kin.helper.same()", "def same(): return SETTING"),
        ("from kin import helper", "helper.STRICT", "STRICT = SETTING"),
        ("", "from kin.helper import same", "def same(): return SETTING"),
        ("", "import kin.helper; kin.helper.STRICT", "STRICT = SETTING"),
        ("from kin.helper import f0", "f0()", f"{CHAIN}def f20(): return SETTING"),
        ("from kin.helper import A", "A().b", "N = SETTING\nclass A:\n b = property(lambda _: N)"),
        (
            "from kin.helper import a",
            "a()",
            "import functools\na = functools.cache(lambda: SETTING)",
        ),
        ("from kin.helper import a", "a()", "class A:\n def b(self): return SETTING\na = A().b"),
    ],
)
def test_a_helper_in_another_module_is_part_of_a_judge_and_its_neighbours_are_not(
    identity_of, tmp_path, monkeypatch, imported, call, helper
):
    def with_helper(setting, neighbour):
        (package := tmp_path / str(next(NUMBERS)) / "kin").mkdir(parents=True)
        (package / "helper.py").write_text(f"{helper.replace('SETTING', setting)}\n{neighbour}")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(package.parent)
            judge = f"{imported}\nclass Mine:\n    def compare(self): {call}\njudge = Mine()"
            identity = identity_of(judge, "")
        del sys.modules["kin"], sys.modules["kin.helper"]
        return identity

    first = with_helper("1", "PROMPT = 'Review it.'")
    assert first == with_helper("1", "PROMPT = 'Review it well.'")
    assert first != with_helper("2", "PROMPT = 'Review it.'")


@pytest.mark.parametrize(
    ("name", "matters"), [("MIN_SHARED", True), ("JUDGE_API_KEY", False), ("HOME", False)]
)
def test_a_variable_that_a_judge_reads_is_a_setting(identity_of, monkeypatch, name, matters):
    def under(value):
        monkeypatch.setenv(name, f"a1b2c3d4e5f6-{value}")
        code = "import os\nclass Mine:\n def compare(self): os.getenv('SETTING')\njudge = Mine()"
        return identity_of(code, name)

    assert (under(1) != under(2)) == matters


def test_what_a_judge_notes_while_it_works_is_no_setting():
    class Mine:
        def __init__(self):
            self.asked = []

    first = identify(judge := Mine())
    judge.asked.append("a finding")
    assert identify(judge) == first
