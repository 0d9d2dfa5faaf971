import pytest
from kit.records import record
from msgspec.structs import replace

from pytest_eyeful import EyefulError
from pytest_eyeful.model import Identity
from pytest_eyeful.report import verdicts
from pytest_eyeful.report.summary import GateOutcome, summarise
from pytest_eyeful.stats import Results


def said(shift):
    return verdicts.outcome_of("gate", "passed", [shift], None, "").message.splitlines()


def run_of(subjects=20, special=range(0), usual=None, **fields):
    """`fields` apply to the `special` subjects."""
    return [
        record(n, run, runs=3, **(fields if n in special else usual or {}))
        for n in range(subjects)
        for run in (1, 2, 3)
    ]


def compare(current, earlier, metric="recall", **options):
    baseline = Results(earlier, "the baseline")
    return Results(current).compare(baseline, reviewer="mine", metric=metric, **options)


ALL = range(99)
OTHER = {"judge": Identity("lexical", "1"), "scorer": Identity("judge", "2")}


@pytest.mark.parametrize("metric", ["precision", "recall", "f1"])
@pytest.mark.parametrize(
    ("current", "cause"),
    [
        (run_of(special=ALL, hits=0), "is silent"),
        (run_of(special=range(2), status="failed"), "6 failed and 0 were excluded"),
        (run_of(special=range(2), status="excluded"), "0 failed and 6 were excluded"),
        (run_of(special=[0], status="missing"), "lacks the records of 3 of 60"),
        (run_of(special=[0], status="error", problem="judge is down"), "judge is down"),
        (run_of(special=ALL, by=OTHER | {"judge": Identity("lexical", "2")}), "another judge"),
        (run_of(special=ALL, by=OTHER | {"scorer": Identity("tests", "1")}), "another scorer"),
        (run_of(special=[0], by=OTHER | {"judge": Identity("x", "1")}), "more than one judge"),
        (run_of(special=[3], answers_id="2"), "another version of 1 subject: s003"),
        ([record(500)], "no subject in common"),
        ([record(0, reviewer="other")], "no record of mine"),
        ([], "no records"),
    ],
)
def test_no_false_green(current, cause, metric):
    with pytest.raises(EyefulError, match=cause):
        compare(current, run_of(), metric)


def test_a_reviewer_on_two_datasets_needs_one_chosen():
    elsewhere = [replace(r, trial=replace(r.trial, dataset="bank")) for r in run_of()]
    with pytest.raises(EyefulError, match="Choose with dataset="):
        compare(run_of() + elsewhere, run_of())
    assert compare(run_of() + elsewhere, run_of(), dataset="shop").value == 0


def test_an_undefined_figure_is_not_compared():
    clean = run_of(special=ALL, hits=0, known=0, noise=1)
    with pytest.raises(EyefulError, match="recall of mine is undefined"):
        compare(clean, clean)


def test_a_broken_baseline_is_refused_too():
    with pytest.raises(EyefulError, match="The baseline lost too many"):
        compare(run_of(), run_of(special=range(10), status="failed"))
    with pytest.raises(EyefulError, match="another version"):
        compare(run_of(special=ALL, change_id="new"), run_of(special=ALL, change_id="old"))


def test_a_floor_refuses_what_a_comparison_refuses():
    assert Results(run_of()).of("mine").recall.value == 1
    with pytest.raises(EyefulError, match="lost too many"):
        Results(run_of(special=range(2), status="excluded")).of("mine")


def test_regressed_needs_both_a_small_p_and_a_drop_past_the_tolerance():
    worse = run_of(special=range(2), hits=0, noise=1)
    change = compare(worse, run_of())
    assert change.value == pytest.approx(-0.1)
    assert change.p == pytest.approx(1 / 400, abs=0.0015)  # 1 in 20 for each of two subjects
    assert change.low <= change.value <= change.high
    assert change.regressed
    assert len(change.newly_missed) == len(change.newly_invalid) == 2
    assert not compare(worse, run_of(), tolerance=0.1).regressed
    assert not compare(worse, run_of(), alpha=0.0005).regressed
    assert not compare(run_of(), worse).regressed


def test_recall_counts_each_run_and_allows_unequal_runs():
    current = [
        record(n, run, runs=3, hits=run > 1, noise=1) for n in range(30) for run in (1, 2, 3)
    ]
    assert Results(current).of("mine").recall.value == 1
    change = compare(current, [record(n) for n in range(30)])
    assert change.value == pytest.approx(-1 / 3)
    assert change.regressed


def test_a_reviewer_that_never_varies_does_not_claim_to_reveal_any_drop():
    few, many = (compare(run_of(size), run_of(size)) for size in (3, 60))
    assert few.inconclusive
    assert not many.inconclusive
    assert 0.02 < many.detectable < 0.05 < few.detectable


def test_two_reviewers_of_one_run():
    both = Results(run_of() + run_of(special=ALL, reviewer="weak", hits=0, noise=1))
    assert both.compare("mine", reviewer="weak", metric="precision").regressed
    assert not both.compare("weak", reviewer="mine", metric="precision").regressed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "speed"}, "unknown"),
        ({"tolerance": 5}, "5 points are 0.05"),
        ({"alpha": 0}, "alpha must be"),
        ({"condition": "execution"}, "has the conditions none"),
    ],
)
def test_arguments_that_could_never_fail_are_refused(options, message):
    with pytest.raises(EyefulError, match=message):
        compare(run_of(), run_of(), **options)


def test_a_failed_review_of_a_clean_subject_is_not_a_quiet_one():
    noisy = [record(n, hits=0, noise=2, known=0) for n in range(30)]
    results = Results([*noisy, record(30, known=0, status="failed")])
    assert results.of("mine").findings_per_clean_subject.value == 2


def test_by_tests_another_verifier_is_refused_even_for_unverified_findings():
    def run(model):
        by = {"scorer": Identity("tests", "1"), "verifier": Identity("verifier", model)}
        return Results([record(n, by=by) for n in range(10)])

    with pytest.raises(EyefulError, match="another verifier"):
        run("strong").compare(run("weak"), reviewer="mine", metric="recall")


def test_a_baseline_may_lack_only_a_few_subjects():
    with pytest.raises(EyefulError, match="lacks 10 of this run's 40 subjects"):
        compare(run_of(40, special=range(30, 40), hits=0), run_of(30))
    change = compare(run_of(40), run_of(38))
    assert (change.subjects, change.uncompared) == (38, 2)
    assert "2 subjects of this run could not be compared" in said(change)[0]
    assert not compare(run_of(30), run_of(40)).inconclusive


@pytest.mark.parametrize(
    ("subjects", "was", "now", "tolerance", "regressed"),
    [
        (8, 8, 7, 0, True),
        (8, 8, 7, 0.2, False),
        (10, 10, 9, 0, False),
        (100, 3, 1, 0, True),
        (100, 4, 2, 0, False),
    ],
)
def test_an_unproved_drop_regresses_past_10_points_or_half(
    subjects, was, now, tolerance, regressed
):
    before, after = ([record(n, hits=n < hits) for n in range(subjects)] for hits in (was, now))
    change = compare(after, before, tolerance=tolerance)
    assert change.p > 0.05
    assert change.regressed == regressed


def test_a_fall_that_passes_is_not_called_no_regression():
    before, after = ([record(n, hits=n < found) for n in range(80)] for found in (80, 75))
    change = compare(after, before, alpha=0.025)
    summary = summarise(after, [GateOutcome("gate", "passed", "", [change])])
    assert (
        verdicts.verdict(summary)[1] == "Inconclusive: recall of mine fell, but not past the gate"
    )
    assert said(change)[1] == "Defects newly missed:"


def test_a_difference_on_which_all_subjects_agree_still_has_an_interval():
    one = compare([record(0, hits=0, noise=1)], [record(0)])
    assert (one.value, one.low, one.high) == (-1, -1, 0.95)
    assert compare(run_of(60), run_of(60)).high == pytest.approx(0.06, abs=0.001)


def test_a_gate_that_starts_from_zero_says_that_it_cannot_fail():
    useless = run_of(special=ALL, hits=0, noise=1)
    assert "this gate cannot fail" in said(compare(useless, useless))[0]
