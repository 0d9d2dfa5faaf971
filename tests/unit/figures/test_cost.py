import pytest
from kit.records import record
from msgspec.structs import replace

from pytest_eyeful.figures.cost import cost_of
from pytest_eyeful.figures.reviewer_runs import by_reviewer
from pytest_eyeful.model import Spend, Usage


@pytest.mark.parametrize("runs", [1, 3])
def test_more_runs_do_not_raise_the_cost_of_a_defect(runs):
    spend = Spend(1, (Usage("model", usd=0.5),))
    made = [record(n, run + 1, runs=runs, hits=2, known=2) for n in range(4) for run in range(runs)]
    [side] = by_reviewer(replace(each, review=replace(each.review, spend=spend)) for each in made)
    assert cost_of(side).usd_per_defect_found.value == 0.25
