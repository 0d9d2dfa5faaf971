import json

import pytest
from kit.repositories import commit, git
from kit.servers import completion

from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.subjects.mining import backport_tests, frameworks, lines
from pytest_eyeful.subjects.mining.changes import CommitGraph
from pytest_eyeful.subjects.mining.clean import Survey
from pytest_eyeful.subjects.mining.descriptions import Evidence, People, describe

FAILED = " With the bug, the test `test_a` fails: assert 1 == 2."


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    commit(
        folder,
        {},
        "Start\n\nCo-authored-by: Other Author <o@example.org>",
        GIT_AUTHOR_NAME="Some Author",
    )
    return folder


def evidence(message):
    return Evidence(message, "+# by Some Author", {"tests/test_a.py::test_a": "assert 1 == 2"})


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("fix(cart): round totals (#12)", "Fix: round totals."),
        ("Round totals, fixes #12\n\nSigned-off-by: A B <a@b.org>", "Round totals."),
        ("Round totals (issue12, by someone).", "Round totals."),
        ("Round totals (pr12 by someone)", "Round totals."),
        (
            "Round totals\n\nThey were cut off. Reported by Unknown Person.",
            "Round totals. They were cut off.",
        ),
        ("Round totals, thanks @someone", "Round totals."),
        ("Round totals as Some Author <a@example.org> asked", "Round totals as asked."),
        ("Round totals\n\nOther Author's code cut them off", "Round totals. code cut them off."),
        ("Round totals\n\nCloses https://example.org/a/b/issues/3", "Round totals."),
        ("Round totals\nCo-authored-by: X <x@example.org>\nChange-Id: I12", "Round totals."),
        ("Round totals as SOME AUTHOR asked", "Round totals as asked."),
        *(
            (technical, f"{technical}.")
            for technical in (
                "It said 'thanks' twice, reported by the parser as an error",
                "The @cached decorator and @scope/pkg are stale thanks to a missing key",
            )
        ),
        ("Let some authorities read pkg@1.2.3", "Let some authorities read pkg@1.2.3."),
        ("Keep `@property` and total(by=1)", "Keep `@property` and total(by=1)."),
    ],
)
def test_a_description_names_nobody(repo, message, told):
    assert describe(evidence(message), People(repo), None) == told + FAILED


def test_a_model_describes_from_the_fix_and_its_test_and_names_nobody(repo, model, tmp_path):
    model.answer = lambda _: completion({"description": "`total` cuts cents off, thanks @someone."})
    with track_usage(Meter(Cache(tmp_path))):
        described = describe(evidence("Fix, by Some Author"), People(repo), Endpoints().judge)
    assert described == "`total` cuts cents off."
    asked = json.dumps(model.requests[0].body)
    assert ("assert 1 == 2" in asked, "Some Author" in asked) == (True, False)


def test_an_unusable_answer_leaves_the_plain_description(repo, model, tmp_path):
    model.answer = lambda _: completion("I would rather not.")
    with track_usage(Meter(Cache(tmp_path))):
        assert describe(evidence("Round"), People(repo), Endpoints().judge) == f"Round.{FAILED}"


@pytest.mark.parametrize(
    ("tests", "package", "command"),
    [
        (
            ["tests/test_a.py", "b_test.py", "web/a.test.js"],
            {},
            "python -m pytest -p no:cacheprovider",
        ),
        (["a_test.go"], {}, "go test"),
        (["test/a.js"], {}, "node --test"),
        (
            ["test/a.js"],
            {"scripts": {"bench": "vitest bench", "test": "mocha -u tdd"}},
            "mocha -u tdd",
        ),
        (
            ["a.test.ts"],
            {"scripts": {"test": "node --import tsx --test"}},
            "node --test --import tsx",
        ),
        (["a.test.ts"], {"scripts": {"test": "c8 -r html jest -c j.json"}}, "jest -c j.json"),
        (["a.spec.ts"], {"scripts": 3, "devDependencies": {"vitest": "3"}}, "vitest run"),
    ],
)
def test_the_framework_is_found_from_the_projects_files(tests, package, command):
    assert frameworks.detect(tests, json.dumps(package))[1] == f"{command} {{test}}"


def test_a_go_test_is_carried_with_only_the_helpers_and_imports_that_it_needs():
    old = "package a\nfunc known() {}\nfunc TestNew(t *testing.T) { old() }\n"
    new = """package a
import (
\t"fmt"
\t"os"
\t"testing"
)
type pair struct{}
func (p *pair) show() { fmt.Print("os.Exit") }
func known() { later() }
func TestLater(t *testing.T) { later(); os.Exit(1) }
func TestNew(t *testing.T) { known(); new(pair).show() }
"""
    files = backport_tests.with_go_tests({"a_test.go": old}, {"a_test.go": new}, ["TestNew"])
    assert files["a_test.go"] == old.replace("TestNew", "_")
    assert files["zz_a_test.go"].splitlines() == [
        "package a",
        'import  "fmt"',
        'import  "testing"',
        "type pair struct{}",
        'func (p *pair) show() { fmt.Print("os.Exit") }',
        "func TestNew(t *testing.T) { known(); new(pair).show() }",
    ]


def test_a_fix_marks_all_who_wrote_its_lines_through_edits_moves_and_renames(tmp_path):
    def step(message, **files):
        named = {
            f"{name}.py": text and text.replace(" ", "\n") + "\n" for name, text in files.items()
        }
        return commit(tmp_path, named, message)

    start = step("Start", a="a b c d e f g h", b="z")
    wrote = step("Write", a="a b bug=1 c d e f g h")
    edited = step("Edit", a="a b bug=2 c d e f g h")
    apart = step("Elsewhere", a="a b bug=2 c d e f fine g h")
    moved = step("Move", a="a b c d e f fine g h", b="z bug=2 y x w")
    git(tmp_path, "mv", "b.py", "c.py")
    step("Rename")
    step("Fix it", c="z bug=3 y x w")
    survey = Survey(CommitGraph(tmp_path), ())
    assert survey.fixed_later == {wrote, edited, moved}
    assert not {start, apart} & survey.fixed_later
    assert [each.id for each in survey.like([500], ())] == []


def test_a_missing_decorator_is_placed_at_its_function(tmp_path):
    code = "def a():\n    pass\n\n{}def b():\n    pass\n"
    old, new = (commit(tmp_path, {"a.py": code.format(each)}) for each in ("", "@cache\n"))
    touched = lines.touched(tmp_path, old, lines.hunks_between(tmp_path, old, new))
    assert [line.text for line in touched] == ["def b():"]


def test_a_constant_is_traced_to_the_line_that_it_was_pulled_out_of(tmp_path):
    old = commit(tmp_path, {"a.py": "def has(x):\n    return match('^[a-z]+:.+', x)\n"})
    code = "SCHEME = '^[a-z]+:'\ndef has(x):\n    return match(SCHEME, x)\n"
    hunks = lines.hunks_between(tmp_path, old, commit(tmp_path, {"a.py": code}))
    constant = lines.Line("a.py", 1, code.split("\n")[0])
    assert [line.number for line in lines.earlier(tmp_path, old, hunks, [constant])] == [2]


def test_a_revert_and_a_pull_request_that_is_titled_a_fix_are_fixes(tmp_path):
    commit(tmp_path, {"a.py": "a = 1\n"})
    reverted, mended, _ = (commit(tmp_path, {f"{name}.py": "x = 1\n"}) for name in "bcd")
    git(tmp_path, "revert", "--no-edit", reverted)
    git(tmp_path, "switch", "-qc", "sign")
    commit(tmp_path, {"c.py": "x = -1\n"}, "Use minus")
    git(tmp_path, "switch", "-q", "main")
    git(tmp_path, "merge", "--no-ff", "sign", "-m", "Merge pull request #3 from a/b\n\nFix a sign")
    survey = Survey(CommitGraph(tmp_path), ())
    assert survey.fixed_later == {reverted, mended}


@pytest.mark.parametrize("squashed", [False, True])
def test_the_merge_of_a_release_branch_is_no_pull_request(tmp_path, squashed):
    def merge(branch, into, message):
        git(tmp_path, "switch", "-q", into)
        git(tmp_path, "merge", "--no-ff", branch, "-m", message)
        return git(tmp_path, "rev-parse", "HEAD")

    commit(tmp_path, {"a.py": "a = 1\n"})
    git(tmp_path, "switch", "-qc", "develop")
    direct = commit(tmp_path, {"b.py": "b = 1\n"}, "Add b")
    if squashed:
        inner, reviewed = commit(tmp_path, {"c.py": "c = 1\n"}, "Add c (#3)"), None
    else:
        git(tmp_path, "switch", "-qc", "feature")
        inner = commit(tmp_path, {"c.py": "c = 1\n"}, "wip")
        git(tmp_path, "switch", "-q", "develop")
        commit(tmp_path, {"d.py": "d = 1\n"})
        merge("develop", "feature", "Merge branch 'develop' into feature")
        reviewed = merge("feature", "develop", "Merge pull request #3 from a/feature")
    release = merge("develop", "main", "Merge branch 'develop'")
    history = CommitGraph(tmp_path)
    assert history.pull_request(inner) == history.commits.get(reviewed)
    assert (history.pull_request(direct), history.pull_request(release)) == (None, None)
    assert history.landed_in([inner]) == {release}


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Add means by Some Author <a@example.org> (#7)", "Add means"),
        ("[SHOP-1234] Add means (thanks @ada)", "Add means"),
        ("Mark means as @cached for @ada", "Mark means as @cached"),
    ],
)
def test_a_title_names_no_author_and_leads_to_no_discussion(tmp_path, written, title):
    commit(tmp_path, {"a.py": "1"}, GIT_AUTHOR_NAME="Some Author")
    head = commit(tmp_path, {"a.py": "@cached"}, written)
    history = CommitGraph(tmp_path)
    assert history.subject(history.commits[head], None).title == title


def test_java_tests_that_came_later_are_not_carried_back():
    old = "  @Test\n  void old() {\n    check(1);\n  }\n"
    failing = '  @ParameterizedTest\n  @Csv({"1"})\n  void half(int x) {\n    {\n    }\n  }\n'
    later = '  @DisplayName("a")\n  @Test\n  void tax() {\n    Tax.of(1);\n  }\n'
    short = "  @Test void rate() { Tax.rate(); }\n"
    helper = "  void check(int x) {\n  }\n}\n"
    new = f"import shop.Tax;\nclass CartTest {{\n{later}{old}{short}{failing}{helper}"
    kept = backport_tests.fewer_java_tests(old, new, ["shop.CartTest > half(int)[1]"])
    assert kept == f"\nclass CartTest {{\n{old}{failing}{helper}"
