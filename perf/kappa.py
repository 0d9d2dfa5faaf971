"""How often the 95% interval of κ holds the true value, beside a plain bootstrap's.

A simulated judge is a mixture of kinds of group, each with its own chances of the four cells:
both say match, only the judge does, only the label does, and neither does. Samples whose κ is
undefined get no interval, and are left out.

Usage: python perf/kappa.py [TRIALS]
"""

import functools
import sys

import numpy as np

from pytest_eyeful.figures import agreement, resampling

SIZES = (2, 6, 12, 24, 100)
JUDGES = {  # pairs in a group, and each kind of group with its share
    "Middling": (1, {(0.35, 0.14, 0.145, 0.365): 1}),
    "Nearly perfect": (1, {(0.49, 0.01, 0.01, 0.49): 1}),
    "Perfect": (1, {(0.5, 0, 0, 0.5): 1}),
    "Guesses": (1, {(0.25, 0.25, 0.25, 0.25): 1}),
    "Few matches": (1, {(0.07, 0.02, 0.03, 0.88): 1}),
    "Groups of 8 that differ": (8, {(0.4, 0.02, 0.03, 0.55): 0.7, (0.1, 0.1, 0.3, 0.5): 0.3}),
    "One group in ten all wrong": (8, {(0.4, 0, 0, 0.6): 0.9, (0, 0.6, 0.4, 0): 0.1}),
}


@functools.cache
def intervals(groups):
    return agreement.kappa(groups), resampling.bootstrap(groups, agreement._kappa)


def coverage(pairs, kinds, size, trials):
    random = np.random.RandomState(size)
    cells, shares = np.array(list(kinds)), list(kinds.values())
    truth = agreement.Confusion(*(shares @ cells)).kappa
    held = []
    for _ in range(trials):
        drawn = cells[random.choice(len(cells), size, p=shares)]
        groups = sorted(agreement.Confusion(*random.multinomial(pairs, each)) for each in drawn)
        both = intervals(tuple(groups))
        if both[0].value is not None:
            held.append([each.low - 1e-9 <= truth <= each.high + 1e-9 for each in both])
    return np.mean(held, axis=0)


def main(trials):
    print("| Judge | True κ |", " | ".join(f"{size} groups" for size in SIZES), "|")
    for name, (pairs, kinds) in JUDGES.items():
        truth = agreement.Confusion(*(list(kinds.values()) @ np.array(list(kinds)))).kappa
        shares = (coverage(pairs, kinds, size, trials) for size in SIZES)
        cells = " | ".join(f"{ours:.0%} ({plain:.0%})" for ours, plain in shares)
        print(f"| {name} | {truth:.2f} | {cells} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
