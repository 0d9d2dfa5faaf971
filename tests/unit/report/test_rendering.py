import json
import re
import shutil

import pytest
from kit import needs
from kit.records import record
from markdown_it import MarkdownIt
from msgspec.structs import replace

from pytest_eyeful import report
from pytest_eyeful.model import Defect
from pytest_eyeful.report import markdown, terminal, words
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
    gate = GateOutcome("test_gate", "failed", "\n".join(words.explain(shift)), [shift])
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
    summary = summarise(records, [GateOutcome(f"gate{n}", "failed", long, []) for n in range(90)])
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


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_in_chromium(tmp_path, scheme):
    from playwright.sync_api import sync_playwright

    chromium = needs(shutil.which("chromium"), "chromium is not installed")
    report.write(tmp_path, gated(hostile()), hostile())
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(color_scheme=scheme, offline=True)
        surprises, requests = [], []
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda each: surprises.append(each))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())

        assert "recall of poor regressed" in page.inner_text("h1")
        red = int(
            re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]
        )
        assert (red < 128) == (scheme == "dark")
        assert page.locator("#grid tbody tr").count() == 32
        page.select_option("#mark", "failed")
        assert page.locator("#grid tbody td:first-child").all_inner_texts() == ["s031"]
        page.select_option("#mark", "")
        page.fill("#search", "s000")
        page.click("[aria-label='poor on s000']")
        # The title, the defect, its category, the diff, and a finding of each of three runs.
        assert page.inner_text("dialog").count("<img src=x onerror=alert(1)>") == 7
        assert page.locator("img").count() == 0
        page.set_viewport_size({"width": 400, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert (surprises, requests) == ([], [page.url])
        browser.close()
