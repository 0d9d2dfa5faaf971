"""Figures in words, the same in every format."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from pytest_eyeful.figures.resampling import Estimate, Interval
from pytest_eyeful.gate.regression import MetricChange

UNDEFINED = "n/a"
_MOST_LISTED = 10

Kind = Literal["sentence", "figures", "health", "losses"]


class Paragraph(NamedTuple):
    text: str
    items: Sequence[str] = ()
    kind: Kind = "sentence"


def under(name: str, condition: str) -> str:
    """Name a reviewer, with the verification that its findings went through."""
    return name if condition == "none" else f"{name} ({condition})"


def listed(kind: Kind, title: str, items: Sequence[str]) -> Iterator[Paragraph]:
    if items:
        more = ["and more, in report.json"] if len(items) > _MOST_LISTED else []
        yield Paragraph(title, [*items[:_MOST_LISTED], *more], kind)


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.0%}"


def estimate(figure: Interval) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return UNDEFINED
    return f"{figure.value:.0%} [{100 * figure.low:.0f}, {100 * figure.high:.0f}]"


def fraction(figure: Estimate | None) -> str:
    return f"{figure.numerator}/{figure.denominator}" if figure else ""


def points(figure: Interval | MetricChange) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return UNDEFINED
    value, low, high = (f"{100 * x:+z.1f}" for x in (figure.value, figure.low, figure.high))
    return f"{value} [{low}, {high}]"


def amount(figure: Interval, style: str, unit: str = "", absent: str = UNDEFINED) -> str:
    if figure.value is None:
        return absent
    return f"{unit}{figure.value:{style}} [{figure.low:{style}}, {figure.high:{style}}]"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}" if p < 0.01 else f"p = {p:.3f}"


def half_axis(figures: Iterable[Interval]) -> float:
    """Give half the width of an axis around zero that holds all the intervals."""
    widest = max((abs(end or 0) for each in figures for end in (each.low, each.high)), default=0)
    return next((end for end in (0.1, 0.2, 0.5) if widest <= end), 1.0)
