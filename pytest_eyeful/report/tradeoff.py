"""Recall against cost, for choosing among models and prompts."""

from collections.abc import Sequence
from typing import NamedTuple

from pytest_eyeful.figures.measures import Result


class Point(NamedTuple):
    result: Result
    models: str
    cost: float
    """It is the cost of one review."""


class Tradeoff(NamedTuple):
    points: list[Point]
    """Cheapest first."""
    in_dollars: bool
    """Otherwise in tokens, since a price is unknown."""

    def amount(self, cost: float) -> str:
        return f"${cost:.3g}" if self.in_dollars else f"{cost:,.0f} tokens"


def tradeoff(results: Sequence[Result]) -> Tradeoff | None:
    """Return None for fewer than two metered reviewers. An unmetered one may not be free."""
    costs = [(r, r.cost) for r in results if r.cost and r.recall.value is not None]
    in_dollars = all(cost.usd is not None for _, cost in costs)
    points = [
        Point(result, ", ".join(cost.models), amount)
        for result, cost in costs
        if (amount := (cost.usd_per_review if in_dollars else cost.tokens_per_review).value)
        is not None
    ]
    points.sort(key=lambda point: point.cost)
    is_choice = len({point.result.reviewer for point in points}) > 1
    return Tradeoff(points, in_dollars) if is_choice else None
