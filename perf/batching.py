"""Whether the model judge is as accurate in batches as it is one pair at a time.

It judges whole reviews of Code Review Bench both ways, against Claude Opus 4.5's published
verdicts. Reviews are taken in the order of their hash, one for each pull request, among
those in which 3 to 6 pairs pass the floor. A pair counts as a match where the published judge
credited that finding with that defect. EYEFUL_MODEL and EYEFUL_BASE_URL name the model.

Usage: python perf/batching.py [REVIEWS]
"""

import sys
from itertools import product
from pathlib import Path

from pytest_eyeful import Defect, Finding, judges
from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.figures import agreement
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.report import formatting
from pytest_eyeful.scoring.protocol import ask_ahead
from pytest_eyeful.stats import mcnemar, ratio
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.files import digest

CACHE = Cache(Path(".eyeful/cache").resolve())
JUDGES = {"one by one": judges.Model(), "batched": judges.Model(batch=True)}


def reviews():
    """For each review, whether each pair that reaches the model is a match."""
    published = leaderboard.reviews(Downloads(CACHE, print), leaderboard.DEFAULT_MODEL)
    seen = set()
    for tool, subject in sorted(published, key=digest):
        judged = published[tool, subject]
        if subject in seen:
            continue
        pairs = product(map(Finding, judged.candidates), map(Defect, judged.credited))
        truth = {
            (finding, defect): judged.compare(finding, defect).match
            for finding, defect in pairs
            if not judges.Model()._filtered(finding, defect)
        }
        if 3 <= len(truth) <= 6:
            seen.add(subject)
            yield truth


def judged(judge, truth):
    """Each pair's verdict beside its label, and the calls that they took."""
    with track_usage(Meter(CACHE)) as log:
        ask_ahead(judge, truth)
        return [(judge.compare(*pair).match, same) for pair, same in truth.items()], log.spend


def main(size):
    results = {name: [] for name in JUDGES}
    for number, truth in zip(range(size), reviews(), strict=False):
        for name, judge in JUDGES.items():
            results[name].append(judged(judge, truth))
        print(f"judged review {number + 1}", file=sys.stderr)
    right = []
    for name, rows in results.items():
        tables = [agreement.confusion(decisions) for decisions, _ in rows]
        right.append([said == same for decisions, _ in rows for said, same in decisions])
        usage = [each for _, spend in rows for each in spend.usage]
        tokens = sum(u.input_tokens + u.cached_tokens + u.output_tokens for u in usage)
        accuracy = ratio([(t.both + t.neither, sum(t)) for t in tables])
        kept = ratio([(t.both, t.both + t.only_label) for t in tables])
        print(
            f"{name}: κ {formatting.amount(agreement.kappa(tables), '.2f')}, "
            f"right on {formatting.estimate(accuracy)} of {accuracy.denominator} pairs, "
            f"kept {formatting.estimate(kept)} of {kept.denominator} matches, "
            f"{sum(u.calls for u in usage)} calls, {tokens:,} tokens"
        )
    both = list(zip(*right, strict=True))
    alone, batched = both.count((True, False)), both.count((False, True))
    print(f"Only one by one is right on {alone}, and only batched on {batched}.")
    print(f"McNemar's {formatting.p_value(mcnemar(alone, batched))}, taking pairs as independent.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 12)
