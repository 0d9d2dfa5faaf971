import json
import signal
import subprocess
import sys

import pytest
from kit.processes import eventually, processes_with
from kit.projects import cli, fraction
from kit.repositories import commit, git, write

pytestmark = pytest.mark.slow

GAP = "\n" * 24
QUICK = {"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload"}  # they only cost time
TRAILERS = "\n\nThanks to Some Reporter.\n\nSigned-off-by: Some Author <author@example.org>"


def module(**bodies):
    return GAP.join(f"def {name}(x):\n{body}\n" for name, body in bodies.items())


def checks(*imported, **claims):
    tests = (f"def test_{name}():\n    assert {claim}\n" for name, claim in claims.items())
    return f"from cart import {', '.join(imported)}\n" + "".join(tests)


class Story:
    """A history of cart.py and its tests, in which each step edits some functions."""

    def __init__(self, folder):
        self.folder, self.code, self.claims = folder, {}, {}

    def step(self, message, claims=(), files=(), **functions):
        self.code |= functions
        self.claims |= dict(claims)
        own = {"cart.py": module(**self.code)}
        if claims:
            own["tests/test_cart.py"] = checks(*self.code, **self.claims)
        return commit(self.folder, own | dict(files), message)

    def line(self, at, text):
        return git(self.folder, "show", f"{at}:cart.py").split("\n").index(text) + 1


def mine(folder, *options):
    done = cli("mine", folder, "--introduced", "--out=own.jsonl", *options, cwd=folder.parent)
    out = folder.parent / "own.jsonl"
    rows = map(json.loads, out.read_text().splitlines()) if out.exists() else ()
    return done, {row["head"]: row for row in rows}


def places(row):
    return sorted((d["path"], d["line"], d["end_line"], d["category"]) for d in row["defects"])


@pytest.fixture
def story(project):
    story = Story(project.path / "cart")
    story.step("Start", {"rate": "rate(1) == 4"}, QUICK, rate="    return x * 4")
    return story


def test_two_fixes_lead_to_one_pull_request_which_tests_can_score(project, story):
    repo, wrong = story.folder, "    return sum(x) / len(x)"
    clean = story.step("Add a greeting", greet="    return 'hi ' + x")
    git(repo, "switch", "-qc", "means")
    story.step("wip", mean=wrong)
    story.step("more", rate="    return x * 4 if x < 10 else x * 5")
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "--no-ff", "means", "-m", "Merge pull request #7 from a/means\n\nAdd means")
    merge = git(repo, "rev-parse", "HEAD")
    story.step("Rename a variable", mean="    items = x\n    return sum(items) / len(items)")
    story.step("Add tax", {"tax": "tax(1) == 2"}, tax="    return x * 2")
    story.step(
        f"Fix the crash on an empty cart (#12){TRAILERS}",
        {"empty": "mean([]) == 0"},
        mean="    items = x\n    return sum(items) / (len(items) or 1)",
        tax="    return 2 * x",
    )
    story.step("Charge large orders as before", rate="    return 4 * x")
    story.step("Test large orders", {"large": "rate(10) == 40"})
    before = git(repo, "status", "--porcelain"), git(repo, "count-objects")

    done, rows = mine(repo)
    assert list(rows) == [merge, clean], done.stdout
    assert (rows[merge]["base"], rows[merge]["title"]) == (clean, "Add means")
    assert not {"base_patch", "head_patch"} & set(rows[merge])
    at = story.line(merge, wrong)
    assert places(rows[merge]) == [
        ("cart.py", 2, 2, "regression"),
        ("cart.py", at, at, "wrong when added"),
    ]
    assert rows[merge]["defects"][0]["description"] == (
        "Fix the crash on an empty cart. "
        "With the bug, the test `test_empty` fails: ZeroDivisionError: division by zero."
    )
    assert (rows[clean]["defects"], rows[clean]["unchecked"]) == ([], True)
    assert (git(repo, "status", "--porcelain"), git(repo, "count-objects")) == before

    saved = (project.path / "own.jsonl").read_text().replace("Add means", "My own title")
    saved = saved.replace(rows[merge]["id"], "my-own-id")
    runs = sorted((project.path / ".eyeful/cache/tests").iterdir())
    project.write({"own.jsonl": saved})
    assert mine(repo)[0].stdout == done.stdout
    assert (project.path / "own.jsonl").read_text() == saved
    assert sorted((project.path / ".eyeful/cache/tests").iterdir()) == runs

    fixes = """import difflib, json, subprocess
assert b"empty" not in subprocess.check_output("git log -p --all", shell=True)
old = open("cart.py").read()
def fix(a, b):
    lines = (text.splitlines(True) for text in (old, old.replace(a, b)))
    return {"message": b, "fix": "".join(difflib.unified_diff(*lines, "a/cart.py", "b/cart.py"))}
mends = [("len(x)", "max(len(x), 1)"), ("len(x)", "(len(x) or 1)"), ("x * 4 if x < 10", "40 if 1")]
print(json.dumps([fix(*each) for each in mends if each[0] in old]))"""
    project.set_up(dataset="datasets.from_file('own.jsonl', score='tests')")
    project.write({"review.py": fixes}).run("test_evals.py")
    assert fraction(project.result["precision"]) == (1, 3)
    assert fraction(project.result["recall"]) == (1, 2)
    assert "clean subjects are unchecked" in project.said
    assert "not read" not in project.said


def test_what_was_deleted_stays_out_until_the_file_is_deleted(project, story):
    story.step("Add a greeting", greet="    return 'hi ' + x")
    both = story.step("Add means", mean="    return sum(x) / len(x)", share="    return 1 / x")
    story.step("Fix means", {"empty": "mean([]) == 0"}, mean="    return sum(x) / (len(x) or 1)")
    story.step("Fix shares", {"none": "share(0) == 0"}, share="    return x and 1 / x")
    mined = mine(story.folder)[1]
    [clean] = [row for row in mined.values() if not row["defects"]]
    first, _ = mined[both]["defects"]
    for kept in (mined[both] | {"defects": [first]}, clean):
        project.write({"own.jsonl": json.dumps(kept)})
        assert mine(story.folder)[1] == {kept["head"]: kept}
    (project.path / "own.jsonl").unlink()
    assert mine(story.folder)[1] == mined


def test_a_test_that_needs_later_code_is_not_asked_of_a_fix(project, story):
    added = story.step("Add a mean", mean="    return sum(x) / len(x)")
    story.step("Add free rates", rate="    return x * 4 if x else None")
    claims = {"empty": "mean([]) == 0 and rate(0) is None"}
    story.step("Fix it", claims, mean="    return sum(x) / (len(x) or 1)")
    [defect] = mine(story.folder)[1][added]["defects"]
    assert (defect["hidden"], "ZeroDivisionError" in defect["description"]) == (None, True)
    project.set_up(dataset="datasets.from_file('own.jsonl', score='tests')")
    project.write({"review.py": "print([])"}).run("test_evals.py")
    assert {record["status"] for record in project.records} == {"scored"}
    assert fraction(project.result["recall"]) == (0, 0)


def test_the_commit_that_removed_a_check_is_found_though_blame_cannot_name_it(story):
    guarded = "    if not x:\n        return 0\n    return sum(x) / len(x)"
    story.step("Add a mean", mean=guarded)
    story.step("Add tax", tax="    return x * 2")
    culprit = story.step("Simplify", mean="    return sum(x) / len(x)")
    story.step("Add a fee", fee="    return x + 1")
    story.step("Fix empty carts", {"empty": "mean([]) == 0"}, mean=guarded)
    done, rows = mine(story.folder)
    [(head, row)] = [each for each in rows.items() if each[1]["defects"]]
    start = story.line(culprit, "def mean(x):")
    assert (head, places(row)) == (culprit, [("cart.py", start, start + 1, "regression")])
    assert "Add a mean" not in [each["title"] for each in rows.values()], done.stdout


def test_a_bug_as_old_as_the_history_blames_no_later_edit_of_its_line(story):
    story.step("Reorder", rate="    return 4 * x")
    story.step("Fix refunds", {"refund": "rate(-1) == 0"}, rate="    return 4 * max(x, 0)")
    done, rows = mine(story.folder)
    assert (done.returncode, rows) == (1, {})
    assert "dropped 1: its bug is as old as the first commit" in done.stdout


def test_a_commit_that_only_changed_how_a_bug_shows_is_not_blamed(story):
    story.step("Raise the rate", {"rate": "rate(1) == 5"}, rate="    return x * 5")
    story.step("Fix refunds", {"refund": "rate(-1) == 0"}, rate="    return max(x, 0) * 5")
    done, rows = mine(story.folder)
    assert not rows
    assert "its test fails before the commit that blame names too" in done.stdout


def test_another_bug_that_failed_the_test_alike_is_not_blamed(story):
    def says(message, first, second, claims=()):
        story.step(message, claims, valid=f"    x = x.{first}()\n    return x.{second}() == 'yes'")

    says("Add answers", "strip", "lower")
    says("Strip less", "rstrip", "lower")
    says("Change the case", "rstrip", "upper")
    says("Strip more", "strip", "upper")
    says("Fix the case", "strip", "lower", {"yes": "valid(' YES')"})
    done, rows = mine(story.folder)
    assert not rows
    assert "another bug fails its test before the commit that blame names" in done.stdout


@pytest.mark.parametrize(
    ("title", "rewritten", "why"),
    [("Fix the lack of a mean", 0, "is itself a fix"), ("Rework", 9, "rewrote code")],
)
def test_new_code_is_not_blamed_in_a_commit_that_may_have_inherited_its_bug(
    story, title, rewritten, why
):
    story.step("Add tax", tax="    x += 1\n" * rewritten + "    return x")
    story.step(title, tax="    return x", mean="    return sum(x) / len(x)")
    story.step("Fix it", {"empty": "mean([]) == 0"}, mean="    return sum(x) / (len(x) or 1)")
    done, rows = mine(story.folder)
    assert (rows, why in done.stdout) == ({}, True)


@pytest.mark.parametrize(
    ("old", "why"),
    [
        ("    return 1 / x", "only moved its lines"),
        ("    x += 0\n" * 9 + "    pass", "rewrote code"),
    ],
)
def test_code_that_came_from_another_file_is_not_new(story, old, why):
    story.step("Add shares", files={"old.py": module(part=old)})
    story.step("Tidy", files={"old.py": "pass"}, share="    return 1 / x")
    story.step("Fix it", {"none": "share(0) == 0"}, share="    return x and 1 / x")
    done, rows = mine(story.folder)
    assert (rows, why in done.stdout) == ({}, True), done.stdout


def test_a_new_ability_is_no_bug_of_the_code_that_lacked_it(story):
    story.step("Add tax", tax="    return x * 2")
    story.step("Exempt small sums", {"small": "tax(1) == 0"}, tax="    return x * 2 * (x > 1)")
    done, rows = mine(story.folder)
    assert not rows
    assert "it calls itself no fix and mends no regression" in done.stdout


@pytest.mark.parametrize("name", ["rate", "renamed"])
def test_a_behaviour_that_a_test_asked_for_is_no_bug(story, name):
    story.step("Raise the rate", {"rate": "rate(1) == 5"}, rate="    return x * 5")
    story.claims.clear()
    story.step("Fix the rate", {name: "rate(1) == 4"}, rate="    return x * 4")
    done, rows = mine(story.folder)
    assert not rows
    assert "dropped 1: it reverses what a test asserted" in done.stdout


@pytest.mark.parametrize("left", [None, "# nothing"])
def test_a_reversed_test_counts_though_the_new_one_is_in_a_new_file(story, left):
    old = {"tests/test_cart.py": checks("rate", rate="rate(1) == 5")}
    story.step("Raise the rate", files=old, rate="    return x * 5")
    new = {"tests/test_cart.py": left, "tests/test_new.py": checks("rate", rate="rate(1) == 4")}
    story.step("Fix the rate", files=new, rate="    return x * 4")
    done, rows = mine(story.folder)
    assert (rows, "it reverses what a test asserted" in done.stdout) == ({}, True)


def test_a_fix_may_add_its_case_to_a_test_that_was_there(story):
    culprit = story.step("Cap the rate", rate="    return min(x * 4, 9)")
    story.step("Fix the rate", {"rate": "rate(1) == 4 and rate(5) == 20"}, rate="    return x * 4")
    assert places(mine(story.folder)[1][culprit]) == [("cart.py", 2, 2, "regression")]


def test_an_error_that_drops_many_commits_is_shown(story):
    for n in range(2):
        needs = {"tests/conftest.py": "import old_helper"}
        story.step("Fix it", {f"t{n}": "1"}, needs, tax=f"    return {n}")
    story.step("Fix it", {"tax": "tax(1) == 2"}, {"tests/conftest.py": "#"}, tax="    return 2")
    *_, advice, error = mine(story.folder)[0].stderr.splitlines()
    assert advice.startswith("2 commits were dropped for one error")
    assert error == "  ModuleNotFoundError: No module named 'old_helper'"


def test_an_interrupt_ends_the_tests_and_says_how_to_go_on(story):
    marker = str(story.folder / "marker")
    waits = f"__import__('subprocess').run(['sh', '-c', 'sleep 60; true', {marker!r}])"
    story.step("Fix it", {"waits": waits}, tax="    return 1")
    story.step("Fix it", {"waits": "1"}, tax="    return 2")
    argv = [sys.executable, "-m", "pytest_eyeful", "mine", "cart", "--introduced"]
    with subprocess.Popen(argv, cwd=story.folder.parent, stderr=subprocess.PIPE) as mining:
        assert eventually(lambda: processes_with(marker))
        mining.send_signal(signal.SIGINT)
        said = mining.communicate(timeout=20)[1].decode()
    assert mining.returncode == 130
    assert said.endswith("Stopped with 0 subjects. Run the same command to go on.\n")
    assert eventually(lambda: not processes_with(marker))


def test_tests_that_do_not_run_stop_mining_until_a_set_up_command_helps(project):
    repo = project.path / "cart"
    start = "from version import NUMBER\n"
    colours = {"pytest.ini": "[pytest]\naddopts = --color=yes --disable-plugin-autoload"}
    commit(repo, {"cart.py": start + module(rate="    return 3"), **colours})
    tests = {"test_cart.py": checks("rate", rate="rate(1) == 4")}
    commit(repo, {"cart.py": start + module(rate="    return 4"), **tests}, "Fix the rate")
    done = cli("mine", repo, cwd=project.path)
    first, *_, last = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert first.endswith("do not run: ModuleNotFoundError: No module named 'version'")
    log = (project.path / last.split()[-1]).read_text()
    assert "import NUMBER" in log
    assert "x1b" not in ascii(log + done.stderr)

    done = cli("mine", repo, "--setup=echo broken; false", cwd=project.path)
    assert "--setup runs in a fresh checkout" in done.stderr
    write(project.path, {"prepare.sh": "echo NUMBER = 1 > version.py"})
    done = cli("mine", repo, f"--setup=sh {project.path}/prepare.sh", cwd=project.path)
    assert done.stdout.startswith("evals/cart.jsonl holds 1 subject."), done.stderr
    dataset = "datasets.from_file('evals/cart.jsonl', score='tests')"
    project.set_up(dataset=dataset, reviewers="[reviewers.every_hunk()]").run("test_evals.py")
    assert fraction(project.result["recall"]) == (1, 1)


def test_a_shallow_clone_is_refused(story):
    story.step("Add tax", tax="    return x * 2")
    clone = story.folder.with_name("shallow")
    subprocess.run(["git", "clone", "-q", "--depth=1", story.folder.as_uri(), clone], check=True)
    assert "git fetch --unshallow" in mine(clone)[0].stderr
