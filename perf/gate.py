"""How often the gate fails a build, with and without a real drop in precision.

One run of the simulated reviewer on a pull request is the published result of one of six tools,
drawn at random. A worse reviewer still reports each true positive, but is right less often.

Usage: python perf/gate.py [TRIALS]
"""

import random
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pytest_eyeful import EyefulError
from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.model import Finding, Grade, Record, Review, Score, Trial
from pytest_eyeful.stats import Results
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads

TOOLS = ("augment", "bugbot", "greptile", "propel", "baz", "claude")
SIZES = ((10, 3), (20, 3), (30, 3), (50, 1), (50, 3))


def published():
    """For each pull request, each tool's true and false positives."""
    downloads = Downloads(Cache(Path(".eyeful/cache").resolve()), print)
    outcomes = {}
    for (tool, subject), judged in sorted(leaderboard.reviews(downloads, "gpt-5.2").items()):
        lists = (judged.evaluation.true_positives, judged.evaluation.false_positives)
        outcomes.setdefault(subject, []).extend([tuple(map(len, lists))] * (tool in TOOLS))
    return outcomes


def precision(outcomes):
    counts = [each for own in outcomes.values() for each in own]
    return sum(right for right, _ in counts) / sum(map(sum, counts))


def run_of(outcomes, runs, drop, dice):
    keep, records = 1 - drop / precision(outcomes), []
    for subject, own in outcomes.items():
        for run in range(1, runs + 1):
            right, wrong = dice.choice(own)
            grades = tuple(Grade(n < right and dice.random() < keep) for n in range(right + wrong))
            review, scores = Review((Finding(""),) * len(grades)), {"none": Score(grades)}
            trial = Trial("simulated", "judge", "r", subject, run, "", runs, 1)
            records.append(Record(1, trial, "scored", review=review, scores=scores))
    return Results(records)


def row(size, trials):
    subjects, runs = size
    everything, dice = published(), random.Random(f"{size}")

    def compare(drop):
        for _ in range(trials):
            chosen = {name: everything[name] for name in dice.sample(list(everything), subjects)}
            before, after = (run_of(chosen, runs, each, dice) for each in (0, drop))
            try:
                yield after.compare(before, reviewer="r", metric="precision")
            except EyefulError:  # A health check has failed the gate.
                yield None

    unchanged = list(compare(0))
    claimed = statistics.median(change.detectable for change in unchanged if change)
    rates = (
        statistics.mean(not change or change.regressed for change in changes)
        for changes in (unchanged, compare(0.10), compare(claimed))
    )
    cells = "{:.1%} | {:.0%} | {claimed:.0f} points | {:.0%}".format(*rates, claimed=100 * claimed)
    return f"| {subjects} × {runs} | {cells} |"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("| Subjects × runs | False alarms | 10-point drops caught | `detectable` | Caught |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        print(*pool.map(row, SIZES, [trials] * len(SIZES)), sep="\n")
