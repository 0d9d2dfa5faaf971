"""How small a drop a comparison would catch four times in five."""

import math

from pytest_eyeful.figures.resampling import normal_quantile

POWER = 0.8
WORTH_CATCHING = 0.05


def detectable(spread: float, units: float, alpha: float, tolerance: float) -> float:
    """Solve drop = z · √(spread² + drop / units).

    `spread` is the noise between runs. The second term is the noise of the drop itself, which
    loses whole findings or defects: without it a reviewer that never varies would seem to
    reveal any drop at all. `units` is how many of them one side counts.
    """
    z2 = _z(alpha) ** 2
    half = z2 / (2 * units)
    drop = half + math.sqrt(half**2 + z2 * spread**2)
    past_tolerance = tolerance + normal_quantile(POWER) * math.sqrt(spread**2 + tolerance / units)
    return min(1.0, max(drop, past_tolerance))


def growth_needed(spread: float, units: float, alpha: float) -> float:
    """Return how many times more reviews would catch a drop of `WORTH_CATCHING`."""
    return _z(alpha) ** 2 * (spread**2 + WORTH_CATCHING / units) / WORTH_CATCHING**2


def _z(alpha: float) -> float:
    return normal_quantile(1 - alpha) + normal_quantile(POWER)
