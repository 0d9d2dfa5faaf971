from types import SimpleNamespace

from kit.records import record
from msgspec.structs import replace

from pytest_eyeful.engine.estimates import Estimates
from pytest_eyeful.engine.messages import Receipt
from pytest_eyeful.model import Review, Spend, Usage


def costing(subject, usd, status="scored"):
    usage = (Usage("m", usd=usd),) if usd else ()
    return record(subject, status=status, review=Review(spend=Spend(90, usage)))


def plan(home, earlier, *, cached=0, new=0):
    trials = [record(subject).trial for subject in range(len(earlier) + new)]
    settings = SimpleNamespace(out=None, home=home, prices={})
    spent = [Receipt(each.trial, cached=each.review.spend) for each in earlier[:cached]]
    return "\n".join(Estimates(settings, trials, earlier, spent, workers=2).lines())


def test_a_failed_review_is_expected_to_cost_the_same_again(tmp_path):
    earlier = [costing(0, 1), costing(1, 1), costing(2, 3, "failed"), costing(3, 3, "failed")]
    assert "2 to run, for about $6.00" in plan(tmp_path, earlier, cached=2)
    assert "4 to run, for about $8.00" in plan(tmp_path, earlier)
    assert "3 to run, for about $8.00" in plan(tmp_path, earlier, cached=2, new=1)


def test_the_minutes_are_shared_among_the_workers(tmp_path):
    said = plan(tmp_path, [costing(0, 1)], cached=1, new=8)
    assert "8 to run, for about $8.00, in about 6 minutes with -n 2" in said


def test_a_gate_against_a_reviewer_costs_the_reviews_of_both(tmp_path):
    own = costing(0, 1)
    other = replace(costing(0, 3), trial=replace(own.trial, reviewer="dear"))
    settings = SimpleNamespace(out=None, home=tmp_path, prices={})
    estimates = Estimates(settings, [own.trial, other.trial], [own, other], [], workers=2)
    assert "about $4.00" in estimates.of_next({own.trial.series: 1, other.trial.series: 1})


def test_a_crash_before_any_call_does_not_lower_the_estimate(tmp_path):
    earlier = [costing(0, 1), costing(1, 0, "failed")]
    assert "1 to run, for about $1.00" in plan(tmp_path, earlier, cached=1)
