"""No way to make a reviewer worse is green under any documented way to run a gate."""

import pytest
from kit.projects import GATE as OWN_GATE
from kit.projects import cli

RATED = "HIT['severity'] = NOISE['severity'] = 'high'\n"
UNCHANGED = "say(HIT)"
WORSE = {
    "misses half": "say(HIT) if n % 2 == 0 else say()",
    "is silent": "say()",
    "adds junk": "say(HIT, NOISE)",
    "repeats itself": "say(HIT, HIT)",
    "floods one subject": "say(HIT, *(dict(NOISE, line=k) for k in range(200 * (n == 1))))",
    "gives the wrong reason": "say(dict(HIT, message='Rename this'))",
    "names the wrong file": "say(dict(HIT, path='m23.py'))",
    "drops its places": "say(dict(HIT, path=None, line=None))",
    "marks whole files": "say(dict(HIT, line=1, end_line=400))",
    "stops rating": "say(dict(HIT, severity=None))",
    "rates in unknown words": "say(dict(HIT, severity='S4'))",
    "crashes on its first try": "assert os.environ['EYEFUL_ATTEMPT'] != '1'; say(HIT)",
    "fails on one subject": "assert n != 1; say(HIT)",
    "is unreadable on one subject": "print('Sorry') if n == 1 else say(HIT)",
    "is excluded on one subject": (
        "say(HIT); n == 1 and open(os.path.dirname(sys.argv[0]) + '/shop.json')"
    ),
}

EVALS = """\
import pytest
from pytest_eyeful import ReviewLost, datasets, reviewers

ARGV = ["python", "review.py", "{{diff}}"]
MINE = reviewers.Command("mine", ARGV, attempts=2, deterministic={exact})

@pytest.mark.eyeful(datasets.from_file("shop.json"), [MINE], runs=3)
def test_review(subject, reviewer, judge, scorer):
    try:
        review = reviewer.review(subject.change)
    except ReviewLost as lost:
        pytest.xfail(str(lost))
    scorer.score(review, judge)
{gate}
"""
BASELINE = "--eyeful-baseline=baseline.jsonl"


def deciding(arguments="margin=0.1", body="assert decision.not_worse", marker=""):
    return f"""
{marker}
@pytest.mark.eyeful_gate(reviewer="mine", {arguments})
def test_gate(decision):
    {body}
"""


def set_up(project, reviewer=UNCHANGED, gate=None, exact=True):
    evals = EVALS.format(gate=deciding() if gate is None else gate, exact=exact)
    return project.write({"test_evals.py": evals}).reviewer(RATED + reviewer)


@pytest.fixture
def gated(project):
    set_up(project.set_up(subjects=4)).run("--eyeful-out=first")
    project.save_baseline()
    return project


@pytest.mark.slow
@pytest.mark.parametrize("harm", [None, *WORSE])
def test_only_the_unchanged_reviewer_is_green(gated, harm, monkeypatch):
    def check(*arguments, **evals):
        set_up(gated, WORSE.get(harm, UNCHANGED), **evals)
        gated.run(*arguments, status=int(bool(harm)))
        failed = [name for name, (outcome, _) in gated.junit.items() if outcome == "failure"]
        assert bool(failed) == bool(harm)
        assert not any(name.startswith("test_review") for name in failed)
        assert gated.read("report.md").startswith("## ❌") == bool(harm)

    check(BASELINE)
    check(BASELINE)  # a retry, from the cache
    check(BASELINE, "--lf")
    check(BASELINE, "-n2")
    check(BASELINE, "--eyeful-full")
    check(BASELINE, "--eyeful-fresh")
    check(BASELINE, "-k", "s1 or s2")
    check(BASELINE, "-p", "pytest_rerunfailures", "--reruns=1")
    check("-o", "eyeful_baseline=baseline.jsonl")
    check("--eyeful-baseline=first")
    check(BASELINE, gate=deciding("margin=0"))
    check(BASELINE, gate=deciding("margin=0.1, severity='high'"))
    check(BASELINE, gate=deciding(body="decision.not_worse"))
    check(BASELINE, gate=deciding("margin=0.4"), exact=False)
    check(BASELINE, gate=OWN_GATE)
    for index in (1, 2):
        gated.run(BASELINE, f"--eyeful-shard={index}/2", f"--eyeful-out=shard{index}")
    assert cli("report", "shard1", "shard2", "--out", "merged", cwd=gated.path).returncode == 0
    check(BASELINE, "--eyeful-records=merged")
    check(BASELINE, "--eyeful-records=merged", gate=OWN_GATE)
    monkeypatch.setenv("CI", "true")
    check(BASELINE)


SILENT = WORSE["is silent"]


@pytest.mark.slow
def test_no_body_turns_a_red_decision_green(gated):
    for body in ("pass", "assert decision.outcome", "pytest.skip()", "pytest.xfail()"):
        set_up(gated, SILENT, deciding(body=body)).run(BASELINE, status=1)
        assert "mine is worse in recall" in gated.junit["test_gate"][1]
    set_up(gated, SILENT, deciding(body="pytest.exit('Enough', 0)")).run(BASELINE, status=1)
    own_fixture = "@pytest.fixture\ndef decision(): return True"
    set_up(gated, SILENT, deciding(body="assert decision", marker=own_fixture))
    gated.run(BASELINE, status=1)


@pytest.mark.slow
def test_xfail_makes_a_gate_advisory_but_excuses_no_missing_baseline(gated):
    set_up(gated, SILENT, deciding(body="pass", marker="@pytest.mark.xfail"))
    gated.run(BASELINE, "--eyeful-out=advised").assert_outcomes(passed=4, xfailed=1)
    assert "No gate failed, but mine is worse" in gated.read("report.md")
    gated.run("--eyeful-baseline=typo.jsonl", status=1)
    set_up(gated, SILENT).run("--eyeful-baseline=advised", status=1)
    assert "a run in which mine failed its gate" in gated.said


FLOOR = "@pytest.mark.eyeful_gate\ndef test_floor(results): results.of('mine')"
BY_HAND = """
@pytest.mark.eyeful_gate
def test_by_hand(results, baseline):
    assert results.of("mine").recall.value >= baseline.of("mine").recall.value
"""
DROPS_GATES = """
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "gate" not in item.name]
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gate", "arguments"),
    [
        ("", []),
        ("", ["-n2"]),
        (FLOOR, []),
        (FLOOR, ["-m", "not eyeful_gate"]),
        (FLOOR.replace("(results)", "(results, baseline)"), []),
        (deciding().replace("def test_gate", "def gate"), []),
        (deciding(), ["test_evals.py::test_review"]),
        (deciding(), ["-k", "unit"]),
        (deciding(), ["test_unit.py"]),
        (deciding(), ["test_unit.py", "-n2"]),
        (deciding(marker="@pytest.mark.skip"), []),
        (deciding(marker="@pytest.mark.skip") + BY_HAND, []),
    ],
)
def test_a_named_baseline_that_no_gate_used_is_red(gated, gate, arguments):
    set_up(gated, gate=gate).write({"test_unit.py": "def test_unit(): pass"})
    gated.run(BASELINE, *arguments, status=1)
    assert gated.junit["eyeful_verdict"][0] == "failure"


@pytest.mark.slow
def test_what_excuses_a_run_from_its_verdict(gated):
    setting = "-o", "eyeful_baseline=baseline.jsonl"
    set_up(gated, SILENT).write({"test_unit.py": "def test_unit(): pass"})
    gated.run(BASELINE, "-m", "not eyeful_gate")
    gated.run(BASELINE, "--deselect=test_evals.py::test_gate")
    gated.run(BASELINE, "--eyeful-plan")
    gated.run(*setting, "test_unit.py")
    gated.run(*setting, "-k", "unit")
    gated.run(*setting, "test_evals.py::test_review", status=1)
    assert gated.read("report.md").startswith("## ❌")
    gated.write({"conftest.py": DROPS_GATES}).run(*setting, status=1)
    assert "test_gate was left out by --lf or by a plugin" in gated.said


def test_a_comparison_by_hand_is_a_verdict(gated):
    set_up(gated, gate=BY_HAND).run(BASELINE)


@pytest.mark.slow
@pytest.mark.parametrize("gate", [deciding(), OWN_GATE])
def test_in_ci_a_gate_with_no_baseline_fails(gated, gate, monkeypatch):
    monkeypatch.setenv("CI", "true")
    set_up(gated, gate=gate).run(status=1)
    assert "CI is set, and there is no baseline" in gated.said
    gated.run("-m", "not eyeful_gate")


@pytest.mark.slow
def test_records_of_an_older_reviewer_pass_no_gate(gated):
    gated.run("--eyeful-out=older")
    for gate in (deciding(), OWN_GATE, FLOOR):
        set_up(gated, SILENT, gate).run(BASELINE, "--eyeful-records=older", status=1)
        assert "These records are of another version or model of mine" in gated.said


@pytest.mark.slow
def test_the_latest_run_is_saved_wherever_it_was_written(gated):
    set_up(gated, WORSE["misses half"]).run()
    set_up(gated).run("--eyeful-out=elsewhere")
    gated.save_baseline()
    set_up(gated, WORSE["misses half"]).run(BASELINE, status=1)


def test_a_verdict_from_the_cache_alone_says_so(gated):
    gated.run(BASELINE)
    assert "No model was called for these reviews" in gated.read("report.md")
    gated.run(BASELINE, "--eyeful-fresh")
    assert "No model was called" not in gated.said


@pytest.mark.slow
def test_health_is_named_in_every_report(gated):
    set_up(gated, WORSE["crashes on its first try"]).run(BASELINE, status=1)
    for text in (gated.said, gated.read("report.md"), gated.read("report.html")):
        assert "Failed: mine has more crashed attempts" in text
        assert "50.0%" in text
    gated.run(gated.save_baseline())


@pytest.mark.slow
def test_a_subjects_own_tests_are_never_collected_from_a_cache(project):
    theirs = f"open({str(project.path / 'ran')!r}, 'w')"
    patch = "".join(
        f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{theirs}\n"
        for name in ("test_theirs.py", "conftest.py")
    )
    project.set_up(subjects=1).write({"shop.json": [project.subjects[0] | {"head_patch": patch}]})
    project.run("--eyeful-cache=cache")
    assert list(project.path.glob("cache/**/test_theirs.py"))
    for arguments in (["--eyeful-cache=cache"], [], ["cache", "test_evals.py"]):
        project.run(*arguments).assert_outcomes(passed=1)
    assert not (project.path / "ran").exists()
