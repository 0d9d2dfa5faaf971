import json

import pytest
from kit.projects import cli, fraction
from kit.repositories import commit, git, write

GAP = "\n" * 30


def source(greeting="'hi'", total="sum(x) / len(x)", rate="3", more=""):
    parts = (f"def greet():\n    return {greeting}\n", f"def rate():\n    return {rate}\n")
    return GAP.join([*parts, f"def total(x):\n    return {total}\n{more}"])


def checks(**bodies):
    tests = (f"def test_{name}():\n    assert {body}\n" for name, body in bodies.items())
    return "import cart, os\n" + "".join(tests)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mined") / "cart"
    code, tests = {}, {"some": "cart.total([2]) == 2"}

    def step(message, date, edits, files=(), **new_tests):
        code.update(edits), tests.update(new_tests)
        files = {
            "src/cart.py": source(**code),
            "tests/test_cart.py": checks(**tests),
            **dict(files),
        }
        commit(folder, files, message, GIT_AUTHOR_DATE=f"{date}T00:00:00Z")

    step("Start", "2023-01-01", {})
    step("Fix the rate", "2023-02-01", {"rate": "4"}, rate="cart.rate() == 4")
    step("Reword the greeting", "2024-01-01", {"greeting": "'h' + 'i'"})
    step(
        "Fix the SECRET crash on an empty cart",
        "2024-02-01",
        {"total": "sum(x) / (len(x) or 1)"},
        {"CHANGELOG.md": "SECRET", "docs/use.md": "SECRET"},
        secret="cart.total([]) == 0",
    )
    step("Tidy", "2024-03-01", {"greeting": "'hi'"}, greet="cart.greet() == 'hi'")
    step("Support tax", "2024-04-01", {"more": "TAX = 1\n"}, tax="cart.TAX == 1")
    write(folder, {"src/cart.py": "unsaved work"})
    return folder


@pytest.mark.slow
def test_fixes_become_subjects_that_tests_can_score(project, repo):
    before = git(repo, "status", "--porcelain"), git(repo, "count-objects")
    options = ("mine", repo, "--out=own.jsonl", "--since=2024-01-01", "--mix=2")
    done = cli(*options, cwd=project.path)
    assert done.stdout.splitlines() == [
        "own.jsonl holds 1 subject.",
        "  dropped 2: it was written before --since",
        "  dropped 1: no test comes with it, or alone in the next commit",
        "  dropped 1: its tests need new names or features, which --features would keep",
        "  dropped 1: no test fails without the fix",
    ], done.stderr
    assert (git(repo, "status", "--porcelain"), git(repo, "count-objects")) == before
    subject = json.loads((project.path / "own.jsonl").read_text())
    assert subject["hidden"]["fail_to_pass"] == ["tests/test_cart.py::test_secret"]
    assert subject["hidden"]["harmless"] == [{"path": "src/cart.py", "line": 2, "end_line": 2}]
    assert [(each["path"], each["line"]) for each in subject["defects"]] == [("src/cart.py", 66)]

    looks = """import subprocess
everything = subprocess.check_output("git log -p --all; env", shell=True).lower()
assert b"secret" not in everything and b"or 1" in everything
print([])"""
    dataset = "datasets.from_file('own.jsonl', score='tests')"
    project.set_up(dataset=dataset, reviewers="[MINE, reviewers.every_hunk()]")
    project.write({"review.py": looks}).run()
    assert (fraction(project.result["precision"]), fraction(project.result["recall"])) == (
        (1, 2),
        (1, 1),
    )
    assert "are unchecked" in project.said

    edited = json.dumps(subject | {"title": "My own title"}) + "\n"
    runs = sorted((project.path / ".eyeful/cache/tests").iterdir())
    project.write({"own.jsonl": edited})
    assert cli(*options, cwd=project.path).stdout == done.stdout
    assert (project.path / "own.jsonl").read_text() == edited
    assert sorted((project.path / ".eyeful/cache/tests").iterdir()) == runs

    project.write({"own.jsonl": json.dumps(subject | {"id": "other", "base_patch": "other"})})
    assert cli(*options, cwd=project.path).stdout == done.stdout


@pytest.mark.slow
def test_bug_fixes_come_first(repo, tmp_path):
    cli("mine", repo, "--out=own.json", "--features", "--limit=1", cwd=tmp_path)
    [subject] = json.loads((tmp_path / "own.json").read_text())
    assert subject["defects"][0]["description"].startswith("Fix the SECRET")


@pytest.mark.slow
def test_a_flaky_test_makes_no_subject(tmp_path):
    tosses = {f"t{n}": "cart.rate() == 4 or os.urandom(1)[0] % 2" for n in range(30)}
    commit(tmp_path, {"cart.py": source()})
    commit(tmp_path, {"cart.py": source(rate="4"), "test_cart.py": checks(**tosses)}, "Fix it")
    done = cli("mine", ".", "--out=own.json", cwd=tmp_path)
    assert (done.returncode, "its failing tests are flaky" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("before", "test", "why"),
    [
        ("", "from cart import helper\n" + checks(a="helper()"), "need new names"),
        (
            "import pytest\n@pytest.mark.xfail\n" + checks(a="cart.rate() == 4").partition("\n")[2],
            checks(a="cart.rate() == 4"),
            "would see its test",
        ),
        (checks(a="cart.rate() == 4"), checks(a="cart.rate() == 4", b="1"), "fails already"),
    ],
)
def test_a_fix_that_makes_an_unfair_subject_is_dropped(tmp_path, before, test, why):
    commit(tmp_path, {"cart.py": source(), "test_cart.py": before})
    commit(
        tmp_path, {"cart.py": source(rate="4", more="helper = rate"), "test_cart.py": test}, "Fix"
    )
    done = cli("mine", ".", "--out=own.json", cwd=tmp_path)
    assert (done.returncode, why in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("held", "said"),
    [
        ({"name": "shop", "devDependencies": {}}, "this is no subject"),
        ({"id": "a", "defects": ["It crashes"]}, "expected an object"),
        ({"id": "a", "defects": [], "format": 2}, "Upgrade pytest-eyeful"),
    ],
)
def test_a_file_of_another_kind_is_left_alone(repo, tmp_path, held, said):
    write(tmp_path, {"own.json": held})
    done = cli("mine", repo, "--out=own.json", "--limit=1", cwd=tmp_path)
    assert (done.returncode, said in done.stderr) == (1, True)
    assert json.loads((tmp_path / "own.json").read_text()) == held


@pytest.mark.slow
def test_a_committed_file_of_subjects_is_no_edit_of_an_undone_fix(tmp_path):
    mined = {"id": "a", "repo": "..", "base": "a", "head": "b", "defects": [{"description": "x"}]}
    quick = {"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload"}
    commit(tmp_path, {"cart.py": source(), "evals/earlier.jsonl": mined, **quick})
    tests = checks(rate="cart.rate() == 4")
    commit(tmp_path, {"cart.py": source(rate="4"), "test_cart.py": tests}, "Fix it")
    cli("mine", ".", "--out=own.jsonl", cwd=tmp_path)
    subject = json.loads((tmp_path / "own.jsonl").read_text())
    assert (subject.get("head_patch"), subject["hidden"].get("harmless")) == (None, None)
