"""Never change what is in format-1/: later releases promise to read it.

Release 0.1.0 wrote the files at its top, and release 0.2.0 those in its folder.
"""

import json

import msgspec
import pytest
from kit import ROOT
from kit.projects import cli

from pytest_eyeful.model import Review
from pytest_eyeful.report import load, verdicts
from pytest_eyeful.store import records
from pytest_eyeful.store.cache import Cache

FOLDER = ROOT / "tests/format-1"
UNKEPT = ["end_line", "severity", "category", "fix", "repro", "unresolved"]


@pytest.mark.parametrize(
    ("name", "omitted"),
    [
        ("records.jsonl", None),
        ("baseline.jsonl", UNKEPT),
        ("0.2.0/run/records.jsonl", None),
        ("0.2.0/run/compared.jsonl", ["fix", "repro"]),
        ("0.2.0/baseline.jsonl", ["fix", "repro"]),
    ],
)
def test_records_open_whole_and_migrate_once(tmp_path, name, omitted):
    expected = list(map(json.loads, (FOLDER / name).read_text().splitlines()))
    for each in expected:
        each |= {"omitted": omitted} if omitted and "review" in each else {}
    records.write(again := tmp_path / "again.jsonl", read := records.read(FOLDER / name))
    assert list(map(json.loads, again.read_text().splitlines())) == expected
    assert records.read(again) == read
    assert cli("report", FOLDER / name, "--out", tmp_path / "report").returncode == 0


def test_a_text_that_the_first_release_cut_is_known_to_be_cut(tmp_path):
    stored = json.loads((FOLDER / "baseline.jsonl").read_text().splitlines()[0])
    stored["review"]["findings"][0]["message"] = "x" * 199 + "…"
    (tmp_path / "baseline.jsonl").write_text(json.dumps(stored))
    assert records.read(tmp_path / "baseline.jsonl")[0].cut == (0,)


@pytest.mark.parametrize("name", ["review.json", "0.2.0/review.json"])
def test_cached_reviews_open_whole(tmp_path, name):
    (tmp_path / "reviews").mkdir()
    (tmp_path / "reviews/key.json").write_bytes(stored := (FOLDER / name).read_bytes())
    review = json.loads(msgspec.json.encode(Cache(tmp_path).get("reviews", "key", Review)))
    assert review == {k: v for k, v in json.loads(stored)["value"].items() if k != "inputs"}


def test_a_report_keeps_its_gates_and_says_the_same_of_them():
    stored = json.loads((FOLDER / "0.2.0/run/report.json").read_text())
    summary = load.merged([FOLDER / "0.2.0/run"]).summary
    said = [verdicts.as_text(verdicts.explain(gate)) for gate in summary.gates]
    assert said == [gate["message"] for gate in stored["gates"]]
    assert [each.recall.margin for each in summary.decisions] == [0.05]
    assert verdicts.verdict(summary) == ("failed", "Failed: mine is worse in precision and recall")
