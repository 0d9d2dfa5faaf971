"""The lexical judge on the held-out half of perf/judge.py. test_bugs.py holds the controls."""

import runpy
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest

from pytest_eyeful import judges

PERF = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "perf/judge.py")))


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [
        ("credited findings", 0.88, 1),
        ("other defects' findings, moved", 0, 0.10),
        ("their names alone", 0, 0),
    ],
)
def test_a_real_reviewers_findings(data, kind, least, most):
    rows = [row for row in PERF.repeated_runs() if PERF.half(row["subject"]) == "held out"]
    trials = [trial for each, *trial in PERF.real_reviewer(rows) if each == kind]
    assert len(trials) >= 200
    assert least <= mean(PERF.is_credited(judges.Lexical(), *trial) for trial in trials) <= most


def test_kappa_on_code_review_bench_one_pair_at_a_time(data, tmp_path):
    labels = [each for each in PERF.bench_labels(tmp_path) if PERF.half(each.group) == "held out"]
    assert round(PERF.kappa(judges.Lexical(), labels), 3) == 0.795


def test_its_stated_error_is_the_one_on_a_bots_review():
    ours, read = (
        {row: 100 * part / whole for row, (part, whole) in PERF.bot_review(judge).items()}
        for judge in (judges.Lexical(), None)
    )
    recall, precision = (round(read[row] - ours[row]) for row in ("recall", "precision"))
    assert f"recall was {recall} points under" in judges.Lexical().identity.caveat
    assert f"its precision {precision}." in judges.Lexical().identity.caveat
    assert f"matched {ours['another bug at the place']:.0f}%" in judges.Lexical().identity.caveat
    assert max(recall, precision) <= 12
