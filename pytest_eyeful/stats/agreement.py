"""How far a judge agrees with labels."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pytest_eyeful.stats.resampling import Array, Interval, bootstrap, quotient


class Confusion(NamedTuple):
    both: int
    only_judge: int
    only_label: int
    neither: int


def confusion(decisions: Iterable[tuple[bool, bool]]) -> Confusion:
    """Of (judge, label) pairs."""
    seen = Counter(decisions)
    return Confusion(seen[True, True], seen[True, False], seen[False, True], seen[False, False])


def kappa(groups: Iterable[Confusion]) -> Interval:
    """Cohen's κ, with an interval from resamples of whole groups."""
    return bootstrap(list(groups), _kappa)


def _kappa(totals: Array) -> Array:
    a, b, c, d = (totals[..., n] for n in range(4))
    return quotient(2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d))
