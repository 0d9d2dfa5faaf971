"""How often the deciding gate is right, and how many reviews it takes, with three runs.

Each simulated pull request has a fresh order and a fresh baseline, and goes through the product's
own `look_at`. It needs EYEFUL_DATA. Usage: python perf/decisions.py [TRIALS] [REVIEWER]

A reviewer is a table of possible reviews for each subject, and a run draws one of them:

- "reruns": the 18 real reviews of one of the 84 changes in repeated-runs/counts.csv.
- "noisy": what six tools did on one golden comment of Code Review Bench, with that comment's
  share of their false positives. One subject in six is clean.
- "dense": the subjects of `bugs(dense=True)`. Each defect takes the reruns of one change with one
  defect, with their wrong findings. Their good and bad runs coincide, which is the worst case.

The first two have 300 subjects and a baseline of ten runs. The third has a baseline of three.

On both sides, some reviews are lost, some attempts crash, and some findings lack a place or a
severity, so that the health checks have their chance to raise a false alarm. A flood is a review
with 200 wrong findings, and the drop that floods cause is that of the gate's own precision.
"""

import csv
import functools
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from pytest_eyeful.benchmarks.bugs import manifest
from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.gate.health import flood_level
from pytest_eyeful.gate.looks import looks, subject_order
from pytest_eyeful.gate.samples import Sample
from pytest_eyeful.gate.sequential import SequentialTest
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads, data_folder

SUBJECTS, RUNS, BASELINE_RUNS, PROJECTS, SUITES = 300, 3, 10, 40, 20
TOOLS = ("augment", "bugbot", "greptile", "propel", "baz", "claude")
FOUND, WRONG, KNOWN = range(3)
LOST, CRASHED, UNPLACED, UNRATED, FLOOD = 0.005, 0.05, 0.1, 0.1, 200

ROWS = [
    (reviewer, change, points, margin)
    for reviewer, margin in (("reruns", 5), ("reruns", 10), ("noisy", 5), ("dense", 5))
    for change, points in (
        ("none", 0),
        *((change, margin) for change in ("recall", "recall in one project")),
        *((change, margin) for change in ("precision", "precision in one project")),
        *((change, margin) for change in ("floods on fixed subjects", "floods at random")),
        *[("recall, one defect at a time", margin)] * (reviewer == "dense"),
    )
]


@functools.cache
def reruns():
    """For each change, its reviews as (found, wrong, known)."""
    reviews = {}
    with (data_folder() / "repeated-runs/counts.csv").open() as file:
        for row in csv.DictReader(file):
            wrong = int(row["findings"]) - int(row["credited"])
            reviews.setdefault(row["subject"], []).append(
                (int(row["found"]), wrong, int(row["defects"]))
            )
    return np.array(list(reviews.values()))


@functools.cache
def six_tools():
    downloads = Downloads(Cache(Path(".eyeful/cache").resolve()), print)
    judged, dice, table = leaderboard.reviews(downloads, "gpt-5.2"), np.random.default_rng(0), []
    for subject in sorted({subject for _, subject in judged}):
        reviews = [judged[tool, subject] for tool in TOOLS]
        goldens = sorted(reviews[0].credited)
        strays = [len(review.evaluation.false_positives) for review in reviews]
        shares = dice.multinomial(strays, [1 / len(goldens)] * len(goldens)).T
        for golden, wrong in zip(goldens, shares, strict=True):
            found = [review.credited[golden] is not None for review in reviews]
            table.append(np.column_stack([found, wrong, np.ones(len(TOOLS), int)]))
    return np.array(table)


@functools.cache
def dense_sizes():
    dense = (each for each in manifest.load().subjects if each.dense)
    return [sum(not bug.optional for bug in each.bugs) for each in dense]


def pooled(defects, dice):
    """Make the reviews of one subject with so many defects."""
    changes = reruns()[reruns()[:, 0, KNOWN] == min(defects, 1)]
    chosen = changes[dice.integers(len(changes), size=max(defects, 1))]
    return sum(reviews[np.argsort(reviews[:, FOUND], kind="stable")] for reviews in chosen)


def make_suite(reviewer, dice):
    if reviewer == "dense":
        return np.array([pooled(defects, dice) for defects in dice.permutation(dense_sizes())])
    table = reruns() if reviewer == "reruns" else six_tools()
    suite = table[dice.permutation(np.resize(dice.permutation(len(table)), SUBJECTS))]
    if reviewer == "noisy":
        suite[::6, :, [FOUND, KNOWN]] = 0
    return suite


def worsening(suite, change, drop, dice):
    """Return each subject's harms, as `draw` takes them.

    They lower the expected pooled score by `drop`. The size of project 0 comes last.
    """
    found, wrong, known = suite.mean(axis=1).T
    silent, extra, floods, overlooks = harm = np.zeros((4, len(suite)))
    size, to_lose = len(suite) // PROJECTS, drop * known.sum() / (1 - LOST)
    to_add = found.sum() / (found.sum() / (found + wrong).sum() - drop) - (found + wrong).sum()
    flood_adds = flood_level(draw_baseline(suite, dice)) - wrong
    if change == "recall":
        silent[:] = to_lose / found.sum()
    elif change == "recall, one defect at a time":
        overlooks[:] = to_lose / found.sum()
    elif change == "recall in one project":  # which is just large enough to hold the loss
        size = int(np.searchsorted(found.cumsum(), to_lose)) + 1
        silent[:size] = to_lose / found[:size].sum()
    elif change == "precision":
        extra[:] = to_add / len(suite)
    elif change == "precision in one project":
        extra[:size] = to_add / size
    elif change == "floods on fixed subjects":  # as few as hold the loss, in any projects
        order = dice.permutation(len(suite))
        floods[order[: np.searchsorted(flood_adds[order].cumsum(), to_add) + 1]] = 1
    elif change == "floods at random":
        floods[:] = to_add / flood_adds.sum()
    return harm, size


def draw(suite, subjects, dice, silent=0.0, extra=0.0, floods=0.0, overlooks=0.0):
    """Make one review of each of `subjects`."""
    size = len(subjects)
    found, wrong, known = suite[subjects, dice.integers(suite.shape[1], size=size)].T
    speaks, lost = dice.random(size) >= silent, dice.random(size) < LOST
    wrong = wrong * speaks + dice.poisson(extra, size) + FLOOD * (dice.random(size) < floods)
    if np.any(overlooks):
        found = dice.binomial(found, 1 - overlooks)
    found = found * speaks * ~lost
    said = found + wrong * ~lost
    crashes = (dice.geometric(1 - CRASHED, size) - 1) * ~lost
    unplaced, unrated = dice.binomial(said, UNPLACED), dice.binomial(said, UNRATED)
    tally = [found, said, found, known, lost, crashes, said, unplaced, unrated]
    return Sample(subjects, np.column_stack(tally).astype(float))


def draw_baseline(suite, dice):
    runs = BASELINE_RUNS if len(suite) == SUBJECTS else RUNS
    return draw(suite, np.tile(np.arange(len(suite)), runs), dice)


def decisions(row, trials):
    reviewer, change, points, margin = row
    dice = np.random.default_rng([ROWS.index(row), 1])
    subjects = len(dense_sizes()) if reviewer == "dense" else SUBJECTS
    rule = SequentialTest(margin / 100, looks(subjects, subjects * RUNS))
    for _ in range(SUITES):
        suite = make_suite(reviewer, dice)
        harm, size = worsening(suite, change, points / 100, dice)
        others = dice.integers(1, PROJECTS, size=subjects)
        projects = {str(n): str(0 if n < size else others[n]) for n in range(subjects)}
        for _ in range(trials // SUITES):
            order = np.tile(list(map(int, subject_order(str(dice.random()), projects))), RUNS)
            current, baseline = (
                draw(suite, order, dice, *harm[:, order]),
                draw_baseline(suite, dice),
            )
            for reviews in rule.looks:
                look = rule.look_at(current.where(slice(reviews)), baseline)
                if look.outcome != "undecided":
                    break
            yield look


def line(row, trials):
    reviewer, change, points, margin = row
    ends = list(decisions(row, trials))
    outcomes = Counter(look.outcome for look in ends)
    shares = (f"{outcomes[each] / len(ends):.1%}" for each in ("not worse", "worse", "undecided"))
    drop = (
        f"{points} points of {change.replace('floods', 'precision, in floods')}"
        if points
        else "None"
    )
    reviews = f"{np.mean([look.reviews for look in ends]):.0f}"
    return f"| {' | '.join([reviewer, str(margin), drop, *shares, reviews])} |"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    rows = [row for row in ROWS if sys.argv[2:] in ([], [row[0]])]
    print("| Reviewer | Margin | True drop | Not worse | Worse | Undecided | Mean reviews |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for text in pool.map(line, rows, [trials] * len(rows)):
            print(text, flush=True)
