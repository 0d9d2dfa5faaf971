import difflib

from msgspec.structs import replace

from pytest_eyeful import Defect, Finding, Review, datasets
from pytest_eyeful.repo import git
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.subjects.dataset import Sources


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
