import pytest
from kit.records import record

from pytest_eyeful.report.summary import summarise


def test_undefined_ratios_are_null():
    [result] = summarise([record(0, hits=0, known=0)]).results
    assert result.precision.value is result.recall.value is result.f1.value is None


@pytest.mark.parametrize(
    ("runs", "recall"),
    [
        ("hit hit miss", (1, 1)),
        ("hit miss miss", (0, 1)),
        ("hit failed failed", (0, 1)),
        ("hit hit excluded", (1, 1)),
        ("excluded excluded excluded", (0, 0)),
        ("hit error miss", (0, 0)),
        ("hit missing miss", (0, 0)),
    ],
)
def test_a_defect_is_found_by_most_of_the_planned_runs(runs, recall):
    fields = {"hit": {}, "miss": {"hits": 0}}
    records = [
        record(0, number, runs=3, **fields.get(word, {"status": word}))
        for number, word in enumerate(runs.split(), start=1)
    ]
    summary = summarise(records)
    assert (summary.results[0].recall.numerator, summary.results[0].recall.denominator) == recall
    assert summary.complete == (not {"error", "missing"} & set(runs.split()))
