"""The Improve view in Chromium, on two reviews that models made of the dense bugs.

A model made rated_review.jsonl from the diffs alone, and rated each finding. The other review and
the known defects are those of perf/bot_review.jsonl.
"""

import json
import re
from collections import Counter
from pathlib import Path

import msgspec
import pytest
from kit import ROOT
from kit.records import record
from msgspec.structs import replace
from playwright.sync_api import expect

from pytest_eyeful import report
from pytest_eyeful.grouping import is_in_dev
from pytest_eyeful.model import Change, Defect, Finding, Kind, Review, Subject
from pytest_eyeful.report import html
from pytest_eyeful.report.summary import summarise
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.judges.lexical import Lexical

pytestmark = pytest.mark.slow


def rows_of(path):
    return {row["subject"]: row for row in map(json.loads, path.read_text().splitlines())}


TERSE = rows_of(ROOT / "perf/bot_review.jsonl")
CHATTY = rows_of(Path(__file__).with_name("rated_review.jsonl"))


def reviewed(name, rows, keep=lambda subject, finding: True):
    records = []
    for subject in sorted(TERSE.keys() & CHATTY.keys()):
        defects = msgspec.convert(TERSE[subject]["defects"], tuple[Defect, ...])
        said = [each for each in rows[subject]["findings"] if keep(subject, each)]
        review = Review(msgspec.convert(said, tuple[Finding, ...]))
        score = ByJudge(Subject(subject, "", Change(""), defects)).score(review, Lexical())
        made = record(0, reviewer=name, defects=defects, review=review, scores={"none": score})
        trial = replace(made.trial, subject=subject, project=subject[:-7])
        records.append(replace(made, trial=trial))
    return records


@pytest.fixture(scope="module")
def records():
    return reviewed("chatty", CHATTY) + reviewed("terse", TERSE)


@pytest.fixture(scope="module")
def folder(records, tmp_path_factory):
    report.write(folder := tmp_path_factory.mktemp("improve"), summarise(records), records)
    return folder


def visit(page, folder, view):
    page.goto(f"{(folder / 'report.html').as_uri()}#{view}")
    expect(page.locator("#heading")).not_to_be_empty()


def missed_by(records, name):
    return [
        (each.trial.subject, defect)
        for each in records
        for number, defect in enumerate(each.defects)
        if each.trial.reviewer == name and defect.counted
        if number not in each.score("none").found
    ]


def shares(records):
    valid = sum(each.score("none").valid for each in records)
    known = sum(defect.counted for each in records for defect in each.defects)
    return valid / sum(each.score("none").reported for each in records), valid / known


def test_the_suggested_cut_off_is_shown_with_what_it_would_score_on_test(page, folder):
    visit(page, folder, "improve")
    argument = page.get_by_label("Argument for the gate").input_value()
    lowest = float(argument.removeprefix("confidence="))
    before, after = (
        shares([r for r in reviewed("chatty", CHATTY, keep) if not is_in_dev(r.trial.project)])
        for keep in (lambda *_: True, lambda _, finding: finding["confidence"] >= lowest)
    )
    assert after[0] > before[0] + 0.1
    for name, was, now in zip(("precision", "recall"), before, after, strict=True):
        told = rf"{name} from {was:.0%} \[\d+, \d+\] to {now:.0%} \["
        expect(page.locator("#cutoff")).to_contain_text(re.compile(told))
    expect(page.locator("#cutoff")).to_contain_text("dev half (10 subjects)")
    expect(page.locator(".curve line.chosen")).to_have_count(1)


def test_each_row_and_point_is_the_score_of_a_review_with_only_those_findings(page, folder):
    visit(page, folder, "improve")
    for row, keep in (
        ("confidence=0.6", lambda _, finding: finding["confidence"] >= 0.6),
        ('severity="medium"', lambda _, finding: finding["severity"] in ("medium", "high")),
    ):
        posted = reviewed("chatty", CHATTY, keep)
        alarms = sum(len(each.false_alarms()) for each in posted) / len(posted)
        cells = page.locator("#cutoffs tr", has=page.get_by_text(row, exact=True)).locator("td")
        shown = [text.split()[0] for text in cells.all_inner_texts()[1:]]
        assert shown == [*(f"{share:.0%}" for share in shares(posted)), f"{alarms:.1f}"]
    points = page.locator("#cutoffs tbody tr").count()
    expect(page.locator(".curve .precision circle")).to_have_count(points)


def test_a_kind_of_miss_leads_to_its_list_and_next_keeps_to_that_list(page, folder, records):
    missed = missed_by(records, "chatty")
    commonest = sorted(Counter(d.category for _, d in missed).items(), key=lambda p: (-p[1], p[0]))
    visit(page, folder, "improve")
    shown = page.locator("#missed .kinds .row").all_inner_texts()
    assert [re.match(r"(.*)\s(\d+) of", row).groups() for row in shown] == [
        (name, str(number)) for name, number in commonest
    ]
    wanted = [pair for pair in missed if pair[1].category == commonest[0][0]]
    page.locator("#missed .kinds a").first.click()
    expect(page.locator(".known > .said")).to_have_text([d.description for _, d in wanted])
    page.locator(".known a").first.click()
    for number, (subject, defect) in enumerate(wanted, start=1):
        expect(page.locator(".stepper")).to_contain_text(f"{number} of {len(wanted)} missed")
        expect(page.locator("#heading")).to_have_text(f"chatty on {subject}")
        expect(page.locator("article:focus > .said")).to_have_text(defect.description)
        page.keyboard.press("j")
    expect(page.locator("#next")).to_have_count(0)


def test_a_near_miss_is_marked_and_shown_with_its_finding(page, folder, records):
    visit(page, folder, "improve")
    page.get_by_role("link", name="the near misses").click()
    expect(page.get_by_label("How close")).to_have_value("yes")
    near = page.locator(".miss").all_inner_texts()
    assert 3 < len(near) < len(missed_by(records, "chatty")) / 2
    for text in near:
        assert re.search(r"came close.*and a match takes 0.30|earns one defect", text)
    expect(page.locator(".miss .finding")).to_have_count(len(near))
    page.locator(".known a").first.click()
    expect(page.locator("article:focus .tag.near")).to_have_text("near miss")


def test_a_kind_of_false_alarm_leads_to_its_findings(page, folder, records):
    alarms = [f for r in records if r.trial.reviewer == "chatty" for f in r.false_alarms().values()]
    [(name, number)] = Counter(f"{f.category}, {f.severity}" for f in alarms).most_common(1)
    visit(page, folder, "improve")
    expect(page.locator("#alarms .kinds .row").first).to_have_text(
        f"{name}{number} of {len(alarms)}"
    )
    assert page.get_by_label("Words for the prompt").input_value().count("\n") == 6
    page.locator("#alarms .kinds a").first.click()
    expect(page.get_by_role("status")).to_have_text(f"{number} findings")
    page.locator(".finding a").first.click()
    page.keyboard.press("j")
    expect(page.locator(".stepper")).to_contain_text(f"2 of {number} findings")

    visit(page, folder, "findings?by=chatty&verdict=unconfirmed")
    for label, value in (("Severity", "low"), ("Category", "style")):
        page.get_by_label(label).select_option(value)
        alarms = [each for each in alarms if getattr(each, label.lower()) == value]
        expect(page.get_by_role("status")).to_have_text(f"{len(alarms)} findings")


def test_a_models_kinds_are_shown_as_text(page, records):
    nasty = Kind("</textarea><img src=x> & #kinds", "</textarea><img src=y>")
    styled = [
        replace(r, kinds={n: nasty for n, f in r.false_alarms().items() if f.category == "style"})
        for r in records
    ]
    page.set_content(html.render(summarise(styled), styled))
    page.get_by_role("link", name="Improve").click()
    kinds = [nasty.name, "Says again what another finding says", "Other"]
    expect(page.locator("#alarms .kinds a")).to_have_text(kinds)
    assert nasty.advice in page.get_by_label("Words for the prompt").input_value()
    page.get_by_role("link", name=nasty.name).click()
    expect(page.locator(".finding")).to_have_count(sum(len(each.kinds) for each in styled))


def test_a_pair_leads_to_the_defects_that_each_alone_finds(page, folder, records):
    for finder, other in (("chatty", "terse"), ("terse", "chatty")):
        alone = [p for p in missed_by(records, other) if p not in missed_by(records, finder)]
        visit(page, folder, "reviewers")
        page.get_by_role("link", name=f"{len(alone)} defects that only {finder} finds").click()
        expect(page.locator(".known > .said")).to_have_text([d.description for _, d in alone])


def test_a_prompt_that_gains_only_on_dev_is_called_out(page):
    def is_kept(subject, finding):
        return finding["confidence"] >= 0.5 or not is_in_dev(subject[:-7])

    halves = [
        replace(r, trial=replace(r.trial, dataset=f"bugs-{half}"), for_tuning=half == "dev")
        for half in ("dev", "test")
        for r in reviewed("plain", CHATTY) + reviewed("tuned", CHATTY, is_kept)
        if is_in_dev(r.trial.project) == (half == "dev")
    ]
    page.set_content(html.render(summarise(halves), halves))
    told = page.locator("header .overfit", has_text="the precision of tuned")
    expect(told).to_contain_text("A gain on dev is missing on test. Against plain")
    page.get_by_role("link", name="Improve").click()
    expect(page.locator("#cutoff")).to_contain_text("On the test half (13 subjects)")
    page.get_by_label("Dataset").select_option("bugs-test")
    expect(page.locator("#prompt")).to_contain_text("Take words for the prompt from the dev half")


@pytest.mark.parametrize("view", ["improve", "misses", "findings"])
def test_it_fits_a_phone(page, folder, view):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, folder, view)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for table in page.locator("#cutoffs .scroll").all():
        assert table.evaluate("(box) => box.scrollWidth <= box.clientWidth")


def test_tiles_tell_a_loss_from_what_varies_between_runs(page):
    """Of ten baseline runs, all find s000, and only some find each of the others."""
    rates = [10, 7, 7, 3, 3]
    before = [
        record(n, run, hits=int(run <= rate), runs=10)
        for n, rate in enumerate(rates)
        for run in range(1, 11)
    ]
    now = [record(n, hits=hits) for n, hits in enumerate([0, 0, 1, 1, 0])]
    page.set_content(html.render(summarise(now), now, before))
    expect(page.locator("#kind-lost")).to_have_text("1 defect lost and 2 that could be chance")
    expect(page.locator("#kind-gained")).to_have_text("0 defects gained and 2 that could be chance")
    expect(page.locator(".balance")).to_contain_text("finds 1 fewer defect and makes as many")
    tags = page.locator(".change h3 .tag")
    expect(tags).to_have_text(["lost", "could be chance", "could be chance"])


def test_a_finding_that_most_baseline_runs_made_is_not_new(page):
    before = [record(0, run, hits=0, noise=int(run <= 8), runs=10) for run in range(1, 11)]
    now = [record(0, hits=0, noise=2)]
    page.set_content(html.render(summarise(now), now, before))
    expect(page.locator("#kind-new")).to_have_text(
        "1 new unconfirmed finding and 1 that could be chance"
    )
    marks = page.locator(".side").last.locator(".tag.new, .tag.chance")
    expect(marks).to_have_text(["could be chance", "new"])


def test_changes_mark_the_new_findings_in_one_section_for_each_subject(page):
    before, now = [record(0, hits=0, noise=1)], [record(0, hits=0, noise=3)]
    at_one_line = tuple(replace(each, line=1) for each in now[0].review.findings)
    now = [replace(now[0], review=Review(at_one_line))]
    page.set_content(html.render(summarise(now), now, before))
    expect(page.locator(".change")).to_have_count(1)
    expect(page.locator(".side").last.locator(".finding")).to_have_count(3)
    marked = page.locator(".finding", has=page.locator(".tag.new")).locator(".said")
    expect(marked).to_have_text(["finding 1", "finding 2"])
