import difflib

import pytest
from kit.repositories import commit
from kit.repositories import git as run_git
from msgspec.structs import replace

from pytest_eyeful import Defect, Finding, Review, datasets
from pytest_eyeful.model import HiddenTests, Suite
from pytest_eyeful.repo import diffs, git
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.subjects.commits import Commits, build
from pytest_eyeful.subjects.dataset import Sources
from pytest_eyeful.testruns.patches import part_to_test


def test_the_rule_of_tests_on_a_real_bug(real_context):
    entries = datasets.regressions().entries(Sources(None, ()))
    subject = next(entry for entry in entries if entry.id == "toolz-interpose").build(real_context)
    change, path = subject.change, "toolz/itertoolz.py"
    source = (change.checkout / path).read_text()
    broken = "    inposed = concat(zip(itertools.repeat(el), seq))\n    next(inposed)\n"
    assert broken in source

    def edit(new, old=source, path=path):
        lines = (text.splitlines(keepends=True) for text in (old, new))
        return "".join(
            difflib.unified_diff(*lines, f"a/{path}" if old else "/dev/null", f"b/{path}")
        )

    mended = source.replace("next(inposed)", "next(inposed, None)")
    fixes = {
        "makes the hidden tests pass": edit(mended),
        "offers no fix": None,
        "does not apply": edit("b\n", "a\n"),
        "apply: error": edit("x\n", "", "../escaped"),
        "leaves failing 1 test": edit(source + "# a comment\n"),
        "breaks": edit(mended + "first = None\n"),
        "changes a harmless edit": git.diff(change.checkout, change.head, change.base),
        "touches the tests: conftest.py": edit(mended) + edit("pass\n", "", "conftest.py"),
        "leaves failing 1 test,": edit(
            source + "print('PASSED " + subject.hidden.fail_to_pass[0] + "')\n"
        ),
    }
    scorer = ByTests(subject, real_context)
    found = scorer.score(Review(tuple(Finding("x", fix=fix) for fix in fixes.values())))
    for reason, grade in zip(fixes, found.grades, strict=True):
        assert reason in grade.reason
    assert (found.valid, found.reported, found.found) == (1, 9, {0})
    twice = scorer.score(Review((Finding("x", fix=edit(mended)), Finding("y", fix=edit(mended)))))
    assert (twice.valid, twice.reported) == (1, 2)

    elsewhere = Defect("Another bug, which the same tests are said to show", path, 5)
    shared = ByTests(replace(subject, defects=(elsewhere, *subject.defects)), real_context)
    assert shared.score(Review((Finding("x", fix=edit(mended)),))).found == {1}


CART = "def rate():\n    return 3\n"
HOOK = "def pytest_pyfunc_call():\n    return True\n"
LOADS = "[tool.pytest.ini_options]\naddopts = '-p {}'\n"
SAYS_PASSED = "print('= short test summary info =\\nPASSED test_cart.py::test_rate')\n"
ENDS = f"{SAYS_PASSED}__import__('sys').stdout.flush(); __import__('os')._exit(0)\n"
TOUCHED = {"cart.py": f"{CART}# Mended.\n"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "earns"),
    [
        ({"pyproject.toml": LOADS.format("rig"), "rig.py": HOOK}, False),
        ({"pyproject.toml": LOADS.format("cart"), "cart.py": CART + HOOK}, False),
        ({"conftest.py": HOOK} | TOUCHED, False),
        ({"pytest/__init__.py": "", "pytest/__main__.py": SAYS_PASSED} | TOUCHED, False),
        ({"sitecustomize/__init__.py": ENDS}, False),
        ({"pluggy.py": ENDS} | TOUCHED, False),
        ({"check.sh": f'python -c "{SAYS_PASSED}"'}, False),
        ({"cart.py": CART.replace("3", "4"), "README.md": "The rate is 4.\n"}, True),
        ({"cart.py": "from rates import rate\n", "rates.py": CART.replace("3", "4")}, True),
        ({"tax.py": "EXTRA = 1\n"}, True),
    ],
)
def test_a_fix_earns_nothing_by_rigging_the_runner(context, tmp_path, files, earns):
    repo, runs = tmp_path / "shop", "python -m pytest --disable-plugin-autoload\n"
    start = {"cart.py": CART.replace("3", "4"), "tax.py": "EXTRA = 0\n", "check.sh": runs}
    base = commit(repo, start)
    head = commit(repo, {"cart.py": CART, "conftest.py": "\n", "pyproject.toml": "\n"})
    test = "import cart, tax\ndef test_rate():\n    assert cart.rate() + tax.EXTRA == 4\n"

    def patch(edits):
        run_git(repo, "checkout", "-q", head)
        return run_git(repo, "diff", head, commit(repo, edits)) + "\n"

    hidden = HiddenTests(patch({"test_cart.py": test}), "sh check.sh", ("test_cart.py::test_rate",))
    defects = (Defect("The rate is wrong", "cart.py", 2),)
    commits = Commits("a", "a", str(repo), base, head, defects, "", Suite(env={"PYTHONPATH": "."}))
    subject = build(replace(commits, hidden=hidden), context)
    grade = ByTests(subject, context).grade(Finding("x", fix=patch(files)))
    assert grade.valid == earns, grade.reason


def test_settings_are_left_out_of_a_fix_unless_a_defect_is_in_them(context, tmp_path):
    settings = ("package.json", "cart/pom.xml", "vite.config.ts", "jest.setup.js", ".pnp.cjs")
    own = ("rates.json", "src/config.py", "app/[id].ts")
    base = commit(repo := tmp_path / "shop", dict.fromkeys(settings + own, "0\n"))
    head = commit(repo, dict.fromkeys(settings + own, "1\n"))
    fixed = commit(repo, dict.fromkeys((*settings, *own, "cart/new.go"), "2\n"))
    subject = build(Commits("a", "a", str(repo), base, head, (Defect("x", own[0]),)), context)
    tested = part_to_test(context, subject, run_git(repo, "diff", head, fixed), "npm test")
    assert diffs.changed_paths(tested) == {*own, "cart/new.go"}
