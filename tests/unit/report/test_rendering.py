import json
import re

import pytest
from kit.records import record
from markdown_it import MarkdownIt
from msgspec.structs import replace

from pytest_eyeful import report
from pytest_eyeful.model import Defect, Record
from pytest_eyeful.report import load, markdown, terminal, verdicts
from pytest_eyeful.report.page import standings
from pytest_eyeful.report.summary import GateOutcome, summarise
from pytest_eyeful.stats import Results
from pytest_eyeful.store.records import in_order

NASTY = (
    "</script><img src=x onerror=alert(1)> | @octocat #12 [a](http://e.example) **b** `c`"
    " \x1b[31m\r\n::error::x\n##[error]y </details> \u202e"
)


def study(**fields):
    skill = {"good": 4, "poor": 2}
    return in_order(
        record(n, run, runs=3, reviewer=name, hits=(n * 3) % 5 < able, noise=(n + run) % able == 0)
        if n or name == "good"
        else record(n, run, runs=3, reviewer=name, hits=0, noise=1, **fields)
        for name, able in skill.items()
        for n in range(32)
        for run in (1, 2, 3)
    )


def gated(records):
    shift = Results(records).compare("good", reviewer="poor", metric="recall")
    gate = verdicts.outcome_of("test_gate", "failed", [shift], None, "")
    return summarise(records, [gate])


def hostile():
    records = study(message=NASTY, title=NASTY, diff=NASTY)
    records = [replace(r, defects=(Defect(NASTY, category=NASTY),)) for r in records]
    return [*records[:-1], replace(records[-1], status="failed", problem=NASTY, scores={})]


def test_rendered_reports(tmp_path, snapshot):
    report.write(tmp_path, summary := gated(study()), study())
    assert terminal.render(summary) == snapshot(name="terminal")
    assert (tmp_path / "report.md").read_text() == snapshot(name="markdown")
    assert json.loads((tmp_path / "report.json").read_text()) | {"gates": []} == snapshot(
        name="json"
    )


def test_untrusted_text_is_inert_in_the_terminal_and_in_markdown():
    summary = gated(hostile())
    for text in (terminal.render(summary), comment := markdown.render(summary)):
        assert "onerror" in text
        assert not re.search(r"[\x1b\r\u202e]|^\s*::|##\[", text, re.MULTILINE)
    page = MarkdownIt("commonmark").enable("table").render(comment)
    assert not re.search(r"<(img|a|code|/script)\b|@octocat|#12|http://|<strong>b", page)
    assert page.count("<details>") == page.count("</details>")
    assert "| @\u200boctocat" in page


@pytest.mark.slow
def test_many_reviewers_stay_readable_and_within_githubs_limit():
    long = "é" * 3000
    records = in_order(
        replace(record(n, reviewer=f"r{who:02}", hits=n < who, noise=1), defects=defects)
        if n < 20
        else record(n, reviewer=f"r{who:02}", status="failed", problem=long)
        for who in range(15)
        for n in range(25)
        if (defects := (Defect(long, category=f"{n}{long}"),))
    )
    summary = summarise(
        records, [GateOutcome(f"gate{n}", "failed", "", [], error=long) for n in range(90)]
    )
    comment = markdown.render(summary)
    assert len(comment.encode()) <= 60_000
    assert comment.startswith("## ❌")
    assert comment.count("<details>") == comment.count("</details>")
    assert "left out to fit" in comment
    lines = terminal.render(summarise(records)).splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 110


@pytest.mark.parametrize(
    ("hits", "sentence"), [(20, "Real: a finds more"), (3, "No real difference shown")]
)
def test_words_say_whether_a_difference_is_real(hits, sentence):
    records = [record(n, reviewer="a", hits=n < hits, noise=9) for n in range(30)]
    records += [record(n, reviewer="b", hits=n < 1, noise=9) for n in range(30)]
    assert sentence in terminal.render(summarise(records))


def test_a_part_of_the_page_leaves_out_a_subject_with_a_missing_review_as_the_tables_do():
    def made(n, run):
        if (n, run) == (0, 2):
            return Record(1, record(n, run, runs=2).trial, "missing")
        defects = (Defect("It rounds down", category="ab"[n % 2]),)
        return record(n, run, runs=2, defects=defects, groups={"language": "cd"[n % 2]})

    records = [made(n, run) for n in range(6) for run in (1, 2)]
    [result] = summarise(records).results
    assert result.recall_by_category["a"].denominator == 2
    recalls = {p["name"]: p["rows"][0]["measures"]["recall"] for p in standings.parts(records)}
    assert [recalls[name]["fraction"] for name in "abcd"] == ["2/2", "3/3", "2/2", "3/3"]


def test_a_report_does_not_inherit_the_baseline_of_the_one_that_it_replaces(tmp_path):
    records = [record(0)]
    report.write(tmp_path, summarise(records), records, [record(0, hits=0)])
    report.write(tmp_path, summarise(records), records)
    assert load.merged([tmp_path]).baseline == []
