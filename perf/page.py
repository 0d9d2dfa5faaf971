"""Times report.html for a run of 10,000 reviews and a baseline of as many, in Chromium.

Usage: python perf/page.py

The records are made up, with diffs and findings of a realistic size.
"""

import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_eyeful.model import Defect, Finding, Grade, Record, Review, Score, Trial, Verdict
from pytest_eyeful.report import html
from pytest_eyeful.report.summary import GateOutcome, summarise
from pytest_eyeful.store.records import in_order

SUBJECTS, REVIEWERS, RUNS, OPENINGS = 1000, ("one", "two"), 5, 5
WORDS = ("total", "basket", "is", "empty", "when", "the", "discount", "returns", "None", "loop")
VIEWS = ("gates", "changes", "reviewers", "subjects", "findings", "subject?id=s0500")


def sentence(dice, length):
    return " ".join(dice.choices(WORDS, k=length))


def run_of(seed):
    """Each subject has a diff of 60 lines, and each review three findings of 40 words."""
    dice = random.Random(seed)
    for number in range(SUBJECTS):
        own = random.Random(number)
        lines = "".join(f"+    {sentence(own, 8)}\n" for _ in range(60))
        subject = {
            "diff": f"--- /dev/null\n+++ b/cart.py\n@@ -0,0 +1,60 @@\n{lines}",
            "defects": (Defect(sentence(own, 30), "cart.py", 9, category=f"kind {number % 5}"),),
        }
        for reviewer in REVIEWERS:
            for run in range(1, RUNS + 1):
                where = f"s{number:04}", run, f"project {number % 20}", RUNS, 3
                hits = (dice.random() < 0.6, False, False)
                said = (Finding(sentence(dice, 40), "cart.py", dice.randint(1, 60)) for _ in hits)
                grades = (
                    Grade(hit, (0,) * hit, sentence(dice, 7), 1, (Verdict(hit, sentence(dice, 9)),))
                    for hit in hits
                )
                outcome = {"review": Review(tuple(said)), "scores": {"none": Score(tuple(grades))}}
                trial = Trial("shop", "judge", reviewer, *where)
                yield Record(1, trial, "scored", **subject, **outcome)


def opening(browser, url):
    """Seconds by the clock until the view is painted, and of CPU in all of Chromium's processes."""
    session = browser.new_browser_cdp_session()

    def cpu():
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return {process["id"]: process["cpuTime"] for process in processes}

    page = browser.new_page()
    before, started = cpu(), time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("() => document.getElementById('content')?.childElementCount")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    wall = time.perf_counter() - started
    used = sum(seconds - before.get(process, 0) for process, seconds in cpu().items())
    page.close()
    return wall, used


def main(file):
    records, baseline = in_order(run_of(1)), in_order(run_of(2))
    summary = summarise(records, [GateOutcome("test_gate", "failed", "", [], error="one is worse")])
    started = time.process_time()
    size = file.write_bytes(html.render(summary, records, baseline).encode())
    used = time.process_time() - started
    print(f"{len(records):,} reviews: {size / 1e6:.1f} MB, written in {used:.1f} s of CPU.\n")
    print("| Opened at | Clock | CPU | Within 1 s |\n|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for view in VIEWS:
            times = [opening(browser, f"{file.as_uri()}#{view}") for _ in range(OPENINGS)]
            wall, used = map(statistics.median, zip(*times, strict=True))
            verdict = "met" if wall <= 1 else "**missed**"
            print(f"| {view.partition('?')[0]} | {wall:.2f} s | {used:.2f} s | {verdict} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "report.html")
