"""Cut-offs, halves, kinds and variants, on records made from plain values."""

import itertools
import random

import pytest
from kit.records import record
from msgspec.structs import replace

from pytest_eyeful.figures.pairs import all_pairs
from pytest_eyeful.figures.reviewer_runs import by_reviewer
from pytest_eyeful.model import Defect, Finding, Grade, Identity, Review, Score, Verdict
from pytest_eyeful.report import advice, halves, kinds, markdown, terminal, variants
from pytest_eyeful.report.summary import summarise


def rated(subject, hit, noise, **fields):
    """A hit and a false alarm, with these confidences."""
    made = record(subject, noise=1, **fields)
    said = (
        replace(f, confidence=c) for f, c in zip(made.review.findings, (hit, noise), strict=True)
    )
    return replace(made, review=Review(tuple(said)))


def half(name, records):
    return [
        replace(r, trial=replace(r.trial, dataset=f"shop-{name}"), for_tuning=name == "dev")
        for r in records
    ]


def told(records):
    return " ".join(advice.on_cutoff(summarise(records).advice[0].cutoff))


DEV = half("dev", [rated(n, 0.8, 0.3) for n in range(12)])


def test_the_test_half_has_no_say_in_the_choice():
    said = told(DEV + half("test", [rated(n, 0.3, 0.8) for n in range(20, 32)]))
    assert "confidence=0.8 gives the best F1 on the dev half (12 subjects)" in said
    assert "recall from 100% [74, 100] to 0% [0, 26]" in said
    assert said.endswith("the gain on dev is missing on test.")


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (DEV, "It is unchecked, and may flatter itself"),
        (DEV[:9], "too little to choose a cut-off on: the dev half (9 subjects) needs 10"),
        (half("test", [rated(n, 0.8, 0.3) for n in range(40)]), "the dev half (0 subjects)"),
        (half("dev", [rated(n, 0.3, 0.8) for n in range(12)]), "Post every finding"),
        ([record(0)], "no severity or confidence"),
        ([rated(n, 0.8, 0.3) for n in range(40)], "a real gain. Post only such findings (80% sure"),
    ],
)
def test_it_says_how_far_a_cut_off_can_be_trusted(records, words):
    assert words in told(records)


def test_many_confidences_give_few_cut_offs_and_the_lowest_keeps_all():
    chance = random.Random(1)
    [result] = summarise([rated(n, chance.random(), chance.random()) for n in range(50)]).results
    assert 15 <= len(result.cutoffs) <= 20
    assert result.cutoffs[0].precision == result.precision


def finding(name, hits):
    return [record(n, hits=int(hit), reviewer=name) for n, hit in enumerate(hits)]


@pytest.mark.parametrize(("on_test", "is_overfit"), [(6, True), (18, False), (20, False)])
def test_a_gain_over_the_baseline_that_test_lacks_is_told(on_test, is_overfit):
    def run(dev, test):
        both = (("dev", dev), ("test", test))
        return [r for h, k in both for r in half(h, finding("mine", [n < k for n in range(20)]))]

    summary = summarise(run(18, on_test), baseline=run(6, 6))
    assert [(o.against, o.metric) for o in summary.overfitting] == [
        ("the baseline", "recall")
    ] * is_overfit
    for text in (markdown.render(summary), terminal.render(summary)):
        assert ("A gain on dev is missing on test" in text) == is_overfit


def pair_of(pattern):
    """Each subject is found by "a", "b", both or neither."""
    records = [r for name in "ab" for r in finding(name, [name in each for each in pattern])]
    return all_pairs(list(by_reviewer(records)))[0]


def test_the_subjects_that_are_asked_for_decide_about_four_times_in_five():
    seen = ["a"] * 10 + ["b"] * 4 + ["ab"] * 16 + [""] * 10
    size = (pair := pair_of(seen)).subjects_to_decide["recall"]
    assert f"recall takes about {size - 40} more subjects" in variants.verdict(pair)
    chance = random.Random(1)
    leaders = [variants.leaders(pair_of(chance.choices(seen, k=size)))["recall"] for _ in range(50)]
    assert 35 <= leaders.count("a") <= 46


def test_each_reviewers_own_defects_are_named_and_controls_are_not_paired():
    hits = {"every-hunk": [1, 0], "mine": [0, 1], "most-deleted": [0, 0]}
    summary = summarise([r for name in hits for r in finding(name, hits[name])])
    assert "| mine | every-hunk | s001: defect 0 |" in markdown.render(summary)
    for text in (markdown.render(summary), terminal.render(summary)):
        assert "every-hunk − mine" in text
        assert "every-hunk − most-deleted" not in text


@pytest.mark.parametrize(("strength", "is_near"), [(0.7, True), (0.5, False)])
def test_a_users_judge_nearly_accepts_by_its_own_scores(strength, is_near):
    grades = (
        Grade(True, (0,), verdicts=(Verdict(True, "", 0.8), Verdict(False, "", 0.79))),
        Grade(False, verdicts=(Verdict(False), Verdict(False, "", strength))),
    )
    fields = {"scores": {"none": Score(grades)}, "by": {"judge": Identity("ours", "1")}}
    [side] = by_reviewer([record(0, noise=1, known=2, **fields)])
    assert [each.finding for each in kinds.near_misses(side).values()] == [1] * is_near


def test_the_comment_keeps_its_limit_and_reviewers_words_stay_text():
    nasty = "@team <img src=x> [a](http://b) ```\n# " + "é" * 5000
    findings = tuple(Finding(nasty, category=f"{n} {nasty}", confidence=n / 5) for n in range(5))
    records = [
        record(0, hits=0, noise=5, reviewer=f"r{n:02}", review=Review(findings)) for n in range(30)
    ]
    comment = markdown.render(summarise(records))
    assert "What to change next in r00" in comment
    assert len(comment.encode()) <= markdown.LARGEST
    assert not any(raw in comment for raw in ("@team", "<img", "](http", "```"))


def kinds_of(*graded):
    findings, grades = zip(*graded, strict=True)
    made = replace(record(0), review=Review(findings), scores={"none": Score(grades)})
    [side] = by_reviewer([made])
    return {group.name: group.count for group in kinds.false_alarms_of(side, ())}


def test_repeats_are_a_kind_of_their_own_with_no_model():
    matches = (Verdict(True),)
    assert kinds_of(
        (Finding("It divides by zero"), Grade(True, (0,), verdicts=matches)),
        (Finding("The divisor may be 0"), Grade(False, verdicts=matches)),
        (Finding("Rename it"), Grade(False)),
        (Finding("Rename it"), Grade(False)),
    ) == {"Says again what another finding says": 2, "no category or severity": 1}


def test_false_alarms_are_grouped_by_the_level_of_their_severity():
    words = ("Warning", "medium", "p0", "spicy")
    said = ((Finding(word, severity=word), Grade(False)) for word in words)
    assert kinds_of(*said) == {"medium": 2, "critical": 1, "spicy": 1}


def test_a_missing_review_moves_no_subject_to_the_other_half():
    def placed(last):
        defects = [(Defect("It rounds down", f"{n}.py"),) for n in range(20)]
        runs = ((record(n, 1, runs=2, defects=own), last(n, own)) for n, own in enumerate(defects))
        [side] = by_reviewer(itertools.chain(*runs))
        return [list(each.subjects) for each in halves.halves(side, [side])]

    whole = placed(lambda n, own: record(n, 2, runs=2, defects=own))
    assert placed(lambda n, _: record(n, 2, runs=2, status="missing", defects=())) == whole
