import json
import re

import pytest
from kit.projects import fraction


@pytest.mark.slow
def test_a_run_is_measured_and_kept_whole(project):
    project.set_up("say(HIT, NOISE) if n else say()", subjects=3, clean=1, runs=2).run()
    result = project.result
    assert project.report["complete"]
    assert (result["dataset"], result["subjects"], result["condition"]) == ("shop", 4, "none")
    assert fraction(result["precision"]) == (4, 12)
    assert fraction(result["recall"]) == (2, 3)
    assert result["findings_per_clean_subject"]["value"] == 2
    assert fraction(result["recall_by_project"]["till"]) == (1, 2)
    kept = project.records[2]
    assert "scores 1.00" in kept["scores"]["none"]["grades"][0]["verdicts"][0]["reason"]
    assert "Rename this" in kept["review"]["output"]
    assert kept["review"]["spend"]["seconds"] > 0
    assert kept["versions"]["pytest"] == pytest.__version__
    for text in (project.said, *map(project.read, ("report.md", "report.json", "report.html"))):
        assert "figures are approximate" in text
    summary = project.output.partition("= eyeful =")[2].partition("- generated xml")[0]
    assert 60 < max(map(len, summary.splitlines())) <= 80
    assert (project.path / "junit.xml").stat().st_size < 3000


@pytest.mark.slow
def test_reports_are_the_same_with_and_without_xdist(project):
    project.set_up("say(HIT) if (n + run) % 3 else say(NOISE)", subjects=4, runs=3)
    reports = []
    for arguments in (["--eyeful-cache=one"], ["--eyeful-cache=two", "-n2"]):
        project.run(*arguments)
        page = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "its start", project.read("report.html"))
        reports.append([project.read("report.json"), project.read("report.md"), page])
    assert reports[0] == reports[1]


def test_k_selects_by_project_subject_and_reviewer(project):
    project.set_up(subjects=12, reviewers="[MINE, reviewers.every_hunk()]")
    for expression, expected in (("till", 12), ("hunk", 12), (":s1]", 2), ("mine and shop:", 6)):
        project.run("--collect-only", "-q", "-k", expression)
        assert project.output.count("::test_review[") == expected
    project.run("-k", "mine and :s1]")
    assert [record["trial"]["subject"] for record in project.records] == ["s1"]
    assert len(list(project.path.glob(".eyeful/cache/subjects/*.json"))) == 1


@pytest.mark.slow
def test_workers_build_each_subject_once(project, monkeypatch):
    """Each build of a subject checks out its head once, and nothing else runs that command."""
    project.before_git(f'echo "$@" >> {project.path}/git.log', monkeypatch)
    project.set_up(subjects=2, runs=4).run("-n4")
    assert (project.path / "git.log").read_text().count("read-tree --reset -u") == 2


def test_a_rerun_is_a_resume_and_each_run_is_its_own_review(project):
    project.set_up(subjects=1, runs=3).run()
    first = project.nonces
    assert len(first) == 3
    project.write({"conftest.py": OWN_JUDGE}).run()
    assert project.nonces == first
    assert project.result["judge"] == "Stern"
    assert fraction(project.result["recall"]) == (0, 1)
    project.run("--eyeful-fresh")
    assert not project.nonces & first


OWN_JUDGE = """
import numpy, pytest
from pytest_eyeful import judges

class Stern:
    def compare(self, finding, defect):
        return judges.Verdict(numpy.bool_(False), "never \\ud800", numpy.float64(0))

@pytest.fixture
def judge():
    return Stern()
"""


def test_scorer_and_sandbox_can_be_replaced(project):
    more = """
        class Generous:
            def score(self, review, judge):
                return Score(tuple(Grade(True, (0,)) for _ in review.findings))

        @pytest.fixture
        def scorer():
            return Generous()

        @pytest.fixture
        def sandbox(sandbox):
            return sandbox.limited(output_mb=1)
    """
    project.set_up("print(' ' * 2_000_000 * n); say(NOISE)", subjects=2, more=more).run(status=1)
    assert fraction(project.result["precision"]) == (1, 1)
    assert "wrote more than 1 MB of output" in project.said


@pytest.mark.slow
def test_a_failing_review_is_tried_three_times_and_counts_as_a_miss(project):
    reviewer = """
        attempt = int(os.environ["EYEFUL_ATTEMPT"])
        if n == 0 or (n == 1 and attempt < 3):
            sys.exit(f"out of luck {attempt}")
        say(HIT) if n == 1 else say()
    """
    project.set_up(reviewer).run(status=1)
    assert [record["review"].get("attempts", 1) for record in project.records] == [3, 3, 1]
    assert "out of luck 3" in project.junit["test_review[mine-r1-till:s0]"][1]
    assert project.result["reviews"]["failed"] == 1
    assert fraction(project.result["recall"]) == (1, 3)
    assert project.report["complete"]


def test_prose_is_an_error_and_not_zero_findings(project):
    project.set_up("print('Looks good to me [] !')", subjects=1).run(status=1)
    assert "holds no findings document" in project.said
    assert project.result["precision"]["value"] is None


def test_a_test_that_never_scores_fails(project):
    project.set_up(subjects=1)
    evals = (project.path / "test_evals.py").read_text().replace("scorer.score(", "print(")
    project.write({"test_evals.py": evals}).run(status=1)
    assert "Nothing was measured" in project.said
    assert not project.report["complete"]


def test_hooks_add_a_format_and_see_the_report(project):
    hooks = """
from pytest_eyeful import Finding

def pytest_eyeful_parse(output):
    return [Finding(output[4:].strip(), "m0.py")] if output.startswith("BUG:") else None

def pytest_eyeful_report(report, folder):
    (folder / "own.txt").write_text(str(report["results"][0]["recall"]["value"]))
"""
    project.set_up("print('BUG:', HIT['message'])", subjects=1).write({"conftest.py": hooks}).run()
    assert project.read("own.txt") == "1.0"


@pytest.mark.slow
def test_plan_counts_reviews_and_makes_none(project):
    project.set_up(subjects=2, runs=2).run("-k", "s0")
    before = project.read("records.jsonl")
    project.run("--eyeful-plan", "-n2")
    assert "In all: 4 reviews planned, 2 cached, 2 to run" in project.said
    assert project.read("records.jsonl") == before


def test_an_unrelated_run_loads_nothing_heavy(pytester):
    pytester.makeconftest("""
        import sys
        def pytest_unconfigure():
            heavy = {"numpy", "scipy", "httpx", "docker", "msgspec", "jinja2"}
            print("loaded", sorted(heavy & set(sys.modules)), "pytest_eyeful.plugin" in sys.modules)
    """)
    pytester.makepyfile("def test_it(): pass")
    others = ("hypothesispytest", "huggingface_hub", "anyio", "syrupy")
    result = pytester.runpytest_subprocess(*(f"-pno:{name}" for name in others))
    assert "loaded [] True" in result.stdout.str()
    assert not (pytester.path / ".eyeful").exists()


def test_pytest_does_not_compile_the_package_again_to_rewrite_its_asserts(pytester):
    pytester.makeconftest("from pytest_eyeful import reviewers")
    pytester.makepyfile("""
        from pytest_eyeful import reviewers, stats
        def test_it():
            assert "@pytest_ar" in globals()
            assert "@pytest_ar" not in vars(reviewers) | vars(stats)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("parts", "arguments", "status", "message"),
    [
        ({"runs": 0}, [], 2, "runs must be 1 or more"),
        ({"reviewers": "[MINE, MINE]"}, [], 2, "share a name"),
        ({"reviewers": "['mine']"}, [], 2, "is no list of pytest_eyeful.reviewers"),
        ({"options": ", sources='a.py'"}, [], 2, "sources must be a list"),
        ({"options": ", sources=['a.py']"}, [], 1, "a.py, which is absent"),
        ({"dataset": "datasets.from_file('no.csv')"}, [], 2, "no.csv: No such file"),
        ({"dataset": "datasets.regressions(score='x')"}, [], 2, "Use 'judge' or 'tests'"),
        ({"more": "test_again = test_review"}, ["-n2"], 4, "would count twice"),
        ({}, ["--eyeful-shard=0/2"], 4, "I from 1 to N"),
        ({}, ["--eyeful-budget=nan"], 4, "takes dollars"),
        ({}, ["--eyeful-sandbox=jail"], 4, "takes auto, native"),
        ({}, ["-o", "eyeful_prices=m 1"], 2, "Write MODEL INPUT OUTPUT"),
        ({}, ["--eyeful-out=x", "--eyeful-baseline=x"], 4, "would overwrite the baseline"),
    ],
)
def test_mistakes_get_a_message(project, parts, arguments, status, message):
    project.set_up(subjects=1, **parts).run(*arguments, status=status)
    assert message in project.said
    assert "pytest_eyeful/" not in project.output


def test_records_are_appended_as_they_arrive(project):
    more = """
        def test_after():
            assert len(open(".eyeful/latest/records.jsonl").readlines()) == 3
    """
    project.set_up(more=more).run().assert_outcomes(passed=4)
    assert all(
        json.loads(line)["format"] == 1 for line in project.read("records.jsonl").splitlines()
    )


@pytest.mark.slow
def test_snapshots_survive_xdist_k_and_gates(project, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_eyeful.plugin,xdist.plugin,syrupy")
    more = """
        @pytest.mark.eyeful_gate
        def test_plan(results, snapshot):
            assert list(results.plan) == snapshot
    """
    project.set_up(more=more)
    evals = (project.path / "test_evals.py").read_text().replace("scorer):", "scorer, snapshot):")
    evals = evals.replace("    scorer.score", "    assert subject.id == snapshot\n    scorer.score")
    project.write({"test_evals.py": evals}).run("-n2", "--snapshot-update")
    file = project.path / "__snapshots__/test_evals.ambr"
    whole = file.read_text()
    assert whole.count("# name:") == 4
    for arguments in (["-n2"], []):
        project.run("-k", "s1", "--snapshot-update", *arguments)
        assert file.read_text() == whole
        project.run(*arguments).assert_outcomes(passed=4, warnings=0)
