"""The deciding gate's sequential test, on counts alone. docs/statistics.md has the method."""

import functools
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from pytest_eyeful.gate import health
from pytest_eyeful.gate.health import Sign
from pytest_eyeful.gate.samples import Difference, Paired, Sample, Terms
from pytest_eyeful.model import ALLOWANCE

Ruling = Literal["not worse", "worse", "undecided"]

_ROUNDING = 1e-9
_GRID = 401


class Bounds(NamedTuple):
    """Where the change in one metric lies. An undefined ratio has no `difference`."""

    difference: Difference | None
    low: float
    high: float
    margin: float

    @property
    def is_clear(self) -> bool:
        return self.low > _ROUNDING - self.margin or self.low > -_ROUNDING


class Look(NamedTuple):
    reviews: int
    outcome: Ruling
    precision: Bounds
    recall: Bounds
    health: list[Sign]
    too_many_lost: bool
    whole_precision: Bounds
    """Precision with floods counted in full. It can withhold a pass, but proves no drop."""

    @property
    def metrics(self) -> tuple[Bounds, Bounds]:
        return self.precision, self.recall


def gated_ratios(level: float) -> tuple[Terms, Terms]:
    """Return precision, with at most `level` unconfirmed findings from one review, and recall."""
    return lambda t: (t.valid, t.reported - health.excess(t, level)), lambda t: (t.found, t.known)


@dataclass(frozen=True)
class SequentialTest:
    margin: float
    looks: tuple[int, ...]
    alpha: float = 0.05
    exact: bool = False
    """Whether neither side varies from run to run."""

    @property
    def below(self) -> tuple[float, ...]:
        """How many spreads under the estimate the lower bound lies, at each look."""
        return self.critical(1)

    @property
    def above(self) -> tuple[float, ...]:
        """Either metric can fail the gate, so each has half of alpha."""
        return self.critical(0.5)

    def critical(self, share_of_alpha: float) -> tuple[float, ...]:
        if self.exact:
            return (0.0,) * len(self.looks)
        return critical_values(self.looks, self.alpha * share_of_alpha)

    def margin_of(self, figure: float) -> float:
        """Narrow the margin for a low figure, which could otherwise fall to zero and pass."""
        return min(self.margin, figure / 2)

    def look_at(self, current: Sample, baseline: Sample) -> Look:
        """Decide on `current`, whose length is one of the looks."""
        number, paired = self.looks.index(len(current)), Paired(current, baseline)
        level = health.flood_level(baseline)

        def bounded(terms: Terms) -> Bounds:
            if not (found := paired.difference(terms)):
                return Bounds(None, -1.0, 1.0, self.margin)
            spread = 0.0 if self.exact else found.spread
            low = max(-1.0, found.value - self.below[number] * spread)
            high = min(1.0, found.value + self.above[number] * spread)
            return Bounds(found, low, high, self.margin_of(found.before))

        precision, recall = map(bounded, gated_ratios(math.inf if self.exact else level))
        whole = bounded(gated_ratios(math.inf)[0])
        signs = health.check(
            paired, level, self.margin, self.critical(health.SHARE_OF_ALPHA)[number]
        )
        states = {sign.state for sign in signs}
        too_many_lost = bool(current.tally.lost.mean() > ALLOWANCE)
        is_clear = precision.is_clear and recall.is_clear
        is_in_doubt = too_many_lost or "doubtful" in states or not whole.is_clear
        outcome: Ruling = "undecided"
        if "risen" in states or (not is_clear and min(precision.high, recall.high) < -_ROUNDING):
            outcome = "worse"
        elif is_clear and not is_in_doubt and not self.floods_could_hide(len(current), baseline):
            outcome = "not worse"
        return Look(len(current), outcome, precision, recall, signs, too_many_lost, whole)

    def floods_could_hide(self, reviews: int, baseline: Sample) -> bool:
        """Tell whether floods that cost the margin could all lie on the subjects not yet reviewed.

        The spread knows only the reviews that were seen, so it cannot allow for these.
        """
        tally, subjects = baseline.tally, len(np.unique(baseline.subjects))
        if reviews >= min(subjects, self.looks[-1]) or not tally.valid.any():
            return False
        precision = tally.valid.sum() / tally.reported.sum()
        margin, findings = self.margin_of(precision), tally.reported.mean() * subjects
        floods = findings * margin / (precision - margin) / health.flood_level(baseline)
        return bool((1 - reviews / subjects) ** floods > self.alpha)


@functools.cache
def critical_values(looks: tuple[int, ...], alpha: float) -> tuple[float, ...]:
    """Return Lan–DeMets boundaries, with linear alpha spending.

    The density of the paths that have not crossed yet is carried from look to look on a grid.
    """
    times = np.array(looks) / looks[-1]
    places, weights, values = np.zeros(1), np.ones(1), []
    for time, step in zip(times, np.diff(times, prepend=0), strict=True):
        spread, low, high = math.sqrt(step), -10.0, 10.0
        for _ in range(40):
            bound = (low + high) / 2
            crossing = weights @ special.ndtr((places - bound) / spread)
            low, high = (bound, high) if crossing > alpha * step else (low, bound)
        values.append(bound / math.sqrt(time))
        edges = np.linspace(-6 * math.sqrt(time), bound, _GRID)
        weights = weights @ np.diff(special.ndtr((edges - places[:, None]) / spread))
        places = (edges[1:] + edges[:-1]) / 2
    return tuple(values)
