from datetime import datetime

import pytest
from kit import IN_FULL
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import manifest
from pytest_eyeful.errors import EyefulError
from tools.suite import facts, functions, helpers, keys, mining, reading, recipes, registries
from tools.suite.facts import Fix, Pooled
from tools.suite.workspace import Workspace

PYTHON = """\
class Cart:
    # Sums it.
    @cached
    def total(self):
        return 1

def outer():
    def inner(): ...
"""
JAVASCRIPT = """\
'use strict'

/** Sums it. */
Cart.prototype.total = function () {
  return 1
}
var a = function () {}, b = 2
class Till { open () {} }
"""


def spans(path, text):
    found = functions.split(path, text)
    return {each.name: (each.lead_line, each.line, each.end_line, each.removable) for each in found}


def test_a_function_takes_its_comments_and_goes_only_if_the_file_still_parses():
    assert spans("a.py", PYTHON) == {"Cart.total": (2, 3, 5, False), "outer": (6, 7, 8, True)}
    assert spans("a.js", JAVASCRIPT) == {
        "Cart.prototype.total": (2, 4, 6, True),
        "a": (7, 7, 7, False),
        "Till.open": (8, 8, 8, False),
    }


@pytest.mark.parametrize(
    ("path", "old", "restyled", "edited"),
    [
        ("a.py", "def f(x): x", 'def f(x: int):\n "Doc."\n x  # it', "def f(x=1): x"),
        ("a.js", "function f(){g('a')}", 'function f() { g("a"); /* it */ }', "function f(){g()}"),
    ],
)
def test_a_change_of_style_is_no_edit(path, old, restyled, edited):
    old, restyled, edited = (functions.split(path, text)[0] for text in (old, restyled, edited))
    assert old.does_the_same_as(restyled)
    assert not old.does_the_same_as(edited)


def test_a_fix_brings_only_what_it_needs():
    old = "import os\ndef f(): os\n"
    new = "import os\nimport re\nimport sys\nWORD = re.compile('')\ndef f(): os, WORD\n"
    needed = helpers.needed_by(functions.split("a.py", new)[0], new, old)
    assert [each.line for each in needed] == [2, 4]


def test_a_backport_is_left_out():
    days = {"1.0": 1, "1.1": 9, "2.0": 5, "10.0": 12}
    times = {version: datetime(2025, 1, day) for version, day in days.items()}
    assert registries.without_backports(times) == ["1.0", "2.0", "10.0"]


def test_a_bad_row_is_named_by_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(facts, "DATA", tmp_path)
    (tmp_path / "optional.jsonl").write_text('\ufeff\r\n{"project": "qs"}\r\n', "utf-8")
    with pytest.raises(EyefulError, match=r"optional\.jsonl, line 2: .*version"):
        facts.read("optional", Pooled)


@pytest.fixture
def workspace(shared_cache):
    return Workspace(shared_cache / "suite")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("project", "version"), [("fastq", "1.17.1"), *[("toolz", "1.2.0")] * IN_FULL]
)
def test_mining_finds_a_known_regression_again(workspace, project, version):
    known = [fix for fix in facts.read("fixes", Fix) if fix.key[:2] == (project, version)]
    found, _ = mining.mine(workspace, workspace.projects[project], version)
    assert any(fix.worked_in for fix in known)
    assert set(known) <= set(found)


@pytest.mark.slow
def test_a_pooled_bug_reaches_the_twin_that_shows_the_same_code(workspace):
    subjects = {each.id: each for each in manifest.load().subjects}
    twin = next(each for each in subjects.values() if each.twin_of)
    subject = subjects[twin.twin_of]
    pooled = [
        Pooled(subject.project, subject.head, each.path, each.name, each.name)
        for each in subject.functions
    ]

    def added(recipe):
        bugs = reading.with_all_bugs(workspace, recipe, [], pooled).bugs
        return {bug.description for bug in bugs if bug.optional and not bug.fixed_in}

    names = {each.name for each in subject.functions}
    assert added(subject) == names
    assert added(twin) == names - {subject.functions[subject.bugs[0].function].name}
    with pytest.raises(EyefulError, match="has no function typo"):
        reading.check_names(workspace, [replace(pooled[0], function="typo")])


@pytest.mark.slow
def test_the_committed_key_is_what_the_facts_give(workspace):
    suite = [each for each in manifest.load().subjects if each.project == "toolz"]
    fixes, pooled = facts.read("fixes", Fix), facts.read("optional", Pooled)
    project, readings = workspace.projects["toolz"], facts.read("readings", facts.Reading)
    for recipe in suite:
        listed = reading.with_all_bugs(workspace, recipe, fixes, pooled)
        assert keys.checked(workspace, keys.as_read(project, listed, readings)) == recipe


def test_a_title_names_every_function():
    shown = functions.split("shop/cart.py", "def a(): 1\ndef b(): 1\ndef c(): 1\n")
    assert recipes.title(shown, "as-new").endswith(" a, b and c")
    assert recipes.title(shown, "as-new").startswith("cart: ")
