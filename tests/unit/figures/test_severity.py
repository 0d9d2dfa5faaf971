"""Leaving findings out of a record gives what the scorer gives without them."""

import random

import pytest
from kit.records import record
from msgspec.structs import replace

from pytest_eyeful.figures.cutoffs import sweep
from pytest_eyeful.figures.measures import estimate
from pytest_eyeful.figures.metrics import RECALL
from pytest_eyeful.figures.reviewer_runs import by_reviewer
from pytest_eyeful.figures.severity import at_least
from pytest_eyeful.model import Change, Defect, Finding, Identity, Review, Subject, Verdict
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.store import baselines, records


class Seeded:
    def compare(self, finding, defect):
        chance = random.Random(finding.message + defect.description)
        return Verdict(chance.random() < 0.35, strength=round(chance.random(), 4))


def scored(findings, defects):
    review = Review(tuple(findings))
    score = ByJudge(Subject("s", "p", Change("c"), defects)).score(review, Seeded())
    return replace(record(0), review=review, scores={"none": score}, defects=defects)


def tally(made):
    score = made.score("none")
    return score.valid, score.reported, score.found


def crowded_reviews():
    """Findings repeat one another, and compete for counted and optional defects."""
    chance = random.Random(1)
    for case in range(600):
        defects = tuple(Defect(f"{case} {n}", counted=chance.random() < 0.7) for n in range(4))
        findings = [
            Finding(
                f"said {chance.randrange(6)}",
                severity=chance.choice(["low", "High", "odd", None]),
                confidence=chance.choice([0.2, 0.6, 0.9, None]),
            )
            for _ in range(chance.randrange(8))
        ]
        yield scored(findings, defects)


def test_a_cut_gives_the_score_of_a_review_that_held_only_what_is_left():
    for whole in crowded_reviews():
        sure = [f for f in whole.review.findings if f.confidence != 0.2]
        grave = [f for f in whole.review.findings if f.severity != "low"]
        assert tally(at_least(None, "none", whole, 0.6)) == tally(scored(sure, whole.defects))
        assert tally(at_least("medium", "none", whole)) == tally(scored(grave, whole.defects))


def test_a_baseline_is_cut_like_the_run_that_it_was_saved_from(tmp_path):
    run = [replace(r, trial=record(n).trial) for n, r in enumerate(crowded_reviews())]
    baselines.save(tmp_path / "baseline.jsonl", run)
    for whole, saved in zip(run, records.read(tmp_path / "baseline.jsonl"), strict=True):
        now, then = (at_least("medium", "none", each, 0.6) for each in (whole, saved))
        assert tally(now) == tally(then)


@pytest.mark.parametrize("runs", [1, 3])
def test_a_sweep_gives_what_cutting_anew_at_each_level_gives(runs):
    trials = (record(n // runs, 1 + n % runs, runs=runs).trial for n in range(600))
    [side] = by_reviewer(replace(r, trial=next(trials)) for r in crowded_reviews())
    swept = list(sweep(side))
    assert [posted.level.at for posted in swept] == ["low", "high", 0.2, 0.6, 0.9]
    for posted in swept:
        level = {"severity": None, "confidence": None} | dict([posted.level])
        [anew] = by_reviewer(at_least(condition="none", record=r, **level) for r in side.records)
        assert posted.totals == list(anew.totals.values())
        assert posted.measured().recall == estimate(RECALL, list(anew.counts.values()))


def test_under_another_rule_only_a_defect_that_lost_its_finding_is_passed_on():
    both = (Verdict(True), Verdict(True))
    made = record(0, hits=1, noise=2, known=2, by={"scorer": Identity("tests", "2")})
    first, *rest = made.review.findings
    hit, *others = made.score("none").grades
    score = replace(made.score("none"), grades=(hit, *(replace(g, verdicts=both) for g in others)))
    review = Review((replace(first, severity="low"), *rest))
    made = replace(made, review=review, scores={"none": score})
    assert tally(at_least("high", "none", made)) == (1, 2, {0})
