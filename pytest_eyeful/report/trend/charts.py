"""What a trend shows and says, the same in the terminal and on the page."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pytest_eyeful.figures.resampling import Interval
from pytest_eyeful.report import formatting
from pytest_eyeful.report.trend.history import ALPHA, History, Standing, Step, histories
from pytest_eyeful.report.trend.runs import PastRun
from pytest_eyeful.text import count

METHOD = (
    "Bars are 95% intervals over subjects. ▲ and ▼ mark a real change, by a paired test, which can "
    "find one even where bars overlap. If nothing changed, the chance of any such mark is at most "
    f"{ALPHA:.0%}. A small change can go unmarked. Dates are UTC, and + after a commit means "
    "uncommitted edits."
)
_TITLES = {"usd": "cost per review", "tokens": "tokens per review"}


class Dot(NamedTuple):
    point: Standing
    run: PastRun
    figure: Interval
    text: str
    sign: str
    """▲ or ▼ for a real change, ≠ where the scoring changed, × for a run that is left out."""
    tone: str


@dataclass(frozen=True)
class Chart:
    measure: str
    dots: list[Dot]

    @property
    def title(self) -> str:
        return _TITLES.get(self.measure, self.measure).capitalize()

    @property
    def top(self) -> float:
        """The end of the axis, which starts at zero."""
        highest = max(dot.figure.high or 0 for dot in self.dots)
        if self.measure not in _TITLES or not highest:
            return 1.0
        unit = 10.0 ** math.floor(math.log10(highest))
        return next(unit * step for step in (1, 2, 3, 4, 6, 8, 10) if unit * step >= highest)

    def label(self, value: float) -> str:
        return _amount(self.measure, value)


class Note(NamedTuple):
    sign: str
    tone: str
    text: str


@dataclass(frozen=True)
class Panel:
    """One reviewer on one dataset."""

    title: str
    charts: list[Chart]
    notes: list[Note]


def panels(runs: Sequence[PastRun]) -> list[Panel]:
    return [_panel(history, runs) for history in histories([run.records for run in runs])]


def _panel(history: History, runs: Sequence[PastRun]) -> Panel:
    side = history.points[0].side
    checked = "" if side.condition == "none" else f", after {side.condition} verification"
    charts = [
        Chart(measure, [_dot(history, measure, point, runs[point.run]) for point in history.points])
        for measure in history.measures
    ]
    title = f"{side.reviewer} on {side.dataset}, by {side.rule}{checked}"
    return Panel(title, charts, list(_notes(history, runs)))


def _dot(history: History, measure: str, point: Standing, run: PastRun) -> Dot:
    figure = point.figure(measure)
    text = formatting.estimate(figure)
    if measure in _TITLES and figure.value is not None:
        value, low, high = (
            _amount(measure, x or 0) for x in (figure.value, figure.low, figure.high)
        )
        text = value if low == high else f"{value} [{low.lstrip('$')}, {high.lstrip('$')}]"
    steps = (
        c for c in history.changes if (c.measure, c.later) == (measure, point) and not c.gradual
    )
    sign, tone = next(map(_mark, steps), ("≠", "apart") if point.incomparable else ("", ""))
    return Dot(point, run, figure, text, *(("×", "unsound") if point.unsound else (sign, tone)))


def _mark(change: Step) -> tuple[str, str]:
    rose = change.after > change.before
    return "▲" if rose else "▼", "worse" if rose == (change.measure in _TITLES) else "better"


def _notes(history: History, runs: Sequence[PastRun]) -> Iterator[Note]:
    for change in sorted(history.changes, key=lambda change: change.later.run):
        yield Note(*_mark(change), _sentence(change, runs))
    sound = [point for point in history.points if not point.unsound]
    if not any(not point.incomparable for point in sound[1:]):
        yield Note("", "", "No two runs could be compared.")
    elif not history.changes:
        yield Note("", "", "No real change is shown between the runs that could be compared.")
    previous = dict(zip(sound[1:], sound, strict=False))
    for point in history.points:
        name = f"Run {point.run + 1}"
        if point.unsound:
            yield Note("×", "unsound", f"{name} is compared with no other. {point.unsound}")
        elif point.incomparable:
            text = f"{name} cannot be compared with run {previous[point].run + 1}."
            yield Note("≠", "apart", f"{text} {point.incomparable}")
        elif point.partly:
            text = f"{name} is compared with run {previous[point].run + 1} on {point.partly}."
            yield Note("", "", f"{text} Its bars cover all of its own.")


def _sentence(change: Step, runs: Sequence[PastRun]) -> str:
    first, last = (
        f"run {point.run + 1}" + (f" ({commit})" if (commit := runs[point.run].commit) else "")
        for point in (change.earlier, change.later)
    )
    before, after = (_amount(change.measure, x, 1) for x in (change.before, change.after))
    return (
        f"{_TITLES.get(change.measure, change.measure).capitalize()} "
        f"{'rose' if change.after > change.before else 'fell'} from {before} to {after} between "
        f"{first} and {last}, on {count(len(change.subjects), 'subject')}."
        + " No single step shows it."
        * change.gradual
    )


def _amount(measure: str, value: float, decimals: int = 0) -> str:
    if measure == "usd":
        places = max(2, 1 - math.floor(math.log10(value))) if value > 0 else 0
        return f"${value:,.{places + decimals}f}"
    return f"{value:,.0f}" if measure == "tokens" else f"{value:.{decimals}%}"
