import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import commit
from scipy.optimize import linear_sum_assignment

from pytest_eyeful import Change, Defect, Finding, Review, Subject, datasets, judges
from pytest_eyeful.datasets.dataset import Sources
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.workbench import git, logs
from pytest_eyeful.workbench.edits import Edit, to_patch


class Letters:
    """A finding matches each defect whose letter it holds."""

    def compare(self, finding, defect):
        return judges.Verdict(defect.description in finding.message, "by letter")


def score(messages, letters="abcd"):
    subject = Subject("s", "p", Change("c"), tuple(map(Defect, letters)))
    return ByJudge(subject).score(Review(tuple(map(Finding, messages))), Letters())


reviews = st.lists(st.text("abcdx", min_size=1, max_size=3), max_size=6)


@given(reviews, st.randoms())
def test_matching_is_one_to_one_maximal_and_blind_to_order(messages, random):
    found = score(messages)
    table = [[letter in message for message in set(messages) | {""}] for letter in "abcd"]
    best = sum(table[i][j] for i, j in zip(*linear_sum_assignment(table, True), strict=True))
    assert found.valid == len(found.found) == best
    assert found.reported == len(messages)
    assert score(random.sample(messages, len(messages))).found == found.found


@given(reviews.filter(bool))
def test_repeating_a_finding_earns_nothing(messages):
    assert score([*messages, messages[0].upper().lower() + " "]).valid == score(messages).valid


def test_grades_say_why(snapshot):
    assert [
        (g.valid, g.defects, g.reason) for g in score(["ab", "a", "a", "ax", "x"]).grades
    ] == snapshot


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


def test_the_rule_of_tests_on_a_real_bug(real_bench):
    entries = datasets.regressions().entries(Sources(None, ()))
    subject = next(entry for entry in entries if entry.id == "toolz-interpose").build(real_bench)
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
    scorer = ByTests(subject, real_bench)
    found = scorer.score(Review(tuple(Finding("x", fix=fix) for fix in fixes.values())))
    for reason, grade in zip(fixes, found.grades, strict=True):
        assert reason in grade.reason
    assert (found.valid, found.reported, found.found) == (1, 9, {0})
    twice = scorer.score(Review((Finding("x", fix=edit(mended)), Finding("y", fix=edit(mended)))))
    assert (twice.valid, twice.reported) == (1, 2)


def test_a_real_pytest_log(pytester):
    pytester.makepyfile(
        test_x="""
        import pytest, unittest
        @pytest.mark.parametrize("text", ["a - b", "[c] - d"])
        def test_ids(text): assert text == "a - b"
        @pytest.mark.xfail(reason="known [bug]")
        def test_known(): assert 0
        class Parts(unittest.TestCase):
            def test_sub(self):
                with self.subTest(n=(1, 2)): self.fail("no")
    """
    )
    results = logs.read(pytester.runpytest_subprocess("-rA").stdout.str(), "pytest")
    passed = {name for name, result in results.items() if result == "passed"}
    assert passed == {"test_x.py::test_ids[a - b]", "test_x.py::test_known"}
    assert results["test_x.py::Parts::test_sub"] == "failed"
    assert logs.result_of("test_x.py::test_ids[a", results) == "passed"


def test_django_and_sympy_logs():
    django = """
test_a (m.C.test_a) ... ok
test_b (m.C)
Says what it does. ... ok
test_c (m.C) ... some noise
ok
test_d (m.C) ... skipped 'no db'
test_e (m.C.test_e) ...
  test_e (m.C.test_e) (n=1) ... FAIL
test_f (m.C) ... ERROR
"""
    assert logs.read(django, "django") == {
        **dict.fromkeys(
            ["test_a (m.C)", "test_b (m.C)", "Says what it does.", "test_c (m.C)"], "passed"
        ),
        "test_d (m.C)": "skipped",
        **dict.fromkeys(["test_e (m.C)", "test_f (m.C)"], "failed"),
    }
    sympy = "test_a ok\ntest_b F\ntest_c f\ntest_a E\ntest_d ok      [FAIL]\n"
    assert logs.read(sympy, "sympy") == {"test_a": "failed", "test_b": "failed", "test_d": "passed"}


@given(st.text(), st.sampled_from(["pytest", "django", "sympy"]))
def test_noise_is_no_result(text, style):
    assert logs.read(text, style) == {}


@pytest.mark.parametrize(
    ("listed", "logged"),
    [
        ("t.py::test_a[/b.py]", "t.py::test_a[/checkout/tests/b.py]"),
        ("t.py::test_a[two", "t.py::test_a[two words]"),
        ("test_a (tests.Case.test_a)", "test_a (tests.Case)"),
    ],
)
def test_ids_as_swe_bench_spells_them(listed, logged):
    assert logs.result_of(listed, {logged: "passed", "t.py::test_b[/b.py]": "failed"}) == "passed"


@settings(max_examples=40)
@given(st.lists(st.text("ab \n\r\\-+é\x0c", min_size=1, max_size=8), min_size=3, max_size=3))
def test_an_edit_becomes_a_patch_that_git_applies_exactly(tmp_path, texts):
    before, old, new = texts
    head = commit(tmp_path, {"my file.py": before + old})
    change = Change("", checkout=tmp_path, head=head)
    if patch := to_patch(change, [Edit("./my file.py", old, new)]):
        git.apply(tmp_path, patch)
    assert (tmp_path / "my file.py").read_bytes().decode() == (before + old).replace(old, new, 1)


def test_an_accent_is_the_same_in_one_character_or_two():
    finding, defect = Finding("cafe\u0301", "cafe\u0301.py"), Defect("café", "café.py")
    assert judges.Lexical().compare(finding, defect).strength == 1
