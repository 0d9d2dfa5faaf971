"""What a trend shows and says, the same in the terminal and on the page."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pytest_eyeful.figures.resampling import Interval
from pytest_eyeful.report import decisions, formatting
from pytest_eyeful.report.summary import decisions_of
from pytest_eyeful.report.trend import rulings
from pytest_eyeful.report.trend.history import ALPHA, GATED, History, Standing, Step, histories
from pytest_eyeful.report.trend.runs import PastRun
from pytest_eyeful.text import count

METHOD = (
    "Bars are 95% intervals over subjects, or a gate's bounds. A run that stopped early has only "
    "those bounds, since its own figures are biased. ▲ and ▼ mark a real change, by a paired test, "
    "which can find one even where bars overlap. If nothing changed, the chance of any such mark "
    f"is about {ALPHA:.0%} at most. A small change can go unmarked. Dates are UTC, and + after a "
    "commit means uncommitted edits."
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
    is_relative: bool = False
    """Whether it shows the gates' bounds on the change from the baseline."""

    @property
    def title(self) -> str:
        name = _TITLES.get(self.measure, self.measure).capitalize()
        return name + " against the baseline, in points" * self.is_relative

    @property
    def bottom(self) -> float:
        return -self.top if self.is_relative else 0.0

    @property
    def top(self) -> float:
        if self.is_relative:
            return formatting.half_axis(dot.figure for dot in self.dots)
        highest = max(dot.figure.high or 0 for dot in self.dots)
        if self.measure not in _TITLES or not highest:
            return 1.0
        unit = 10.0 ** math.floor(math.log10(highest))
        return next(unit * step for step in (1, 2, 3, 4, 6, 8, 10) if unit * step >= highest)

    def height(self, value: float) -> float:
        """Place a value on the axis, from 0 to 1."""
        return (value - self.bottom) / (self.top - self.bottom)

    def label(self, value: float) -> str:
        if self.is_relative:
            return f"{100 * value:+.0f}" if value else "0"
        return _amount(self.measure, value)


class Note(NamedTuple):
    sign: str
    tone: str
    text: str
    run: int | None = None
    """The run whose report tells more."""


@dataclass(frozen=True)
class Panel:
    """One reviewer on one dataset."""

    title: str
    charts: list[Chart]
    notes: list[Note]
    gates: list[Note]


def panels(runs: Sequence[PastRun]) -> list[Panel]:
    decided = [decisions_of(run.reported.gates) for run in runs]
    return [_panel(each, runs) for each in histories([run.records for run in runs], decided)]


def _panel(history: History, runs: Sequence[PastRun]) -> Panel:
    points, side = history.points, history.points[0].side
    checked = "" if side.condition == "none" else f", after {side.condition} verification"
    title = f"{side.reviewer} on {side.dataset}, by {side.rule}{checked}"
    has_bounds = any(point.stopped and not point.unsound for point in points)
    charts = [
        Chart(measure, dots, is_relative)
        for is_relative in ((True, False) if has_bounds else (False,))
        for measure in history.measures
        if (dots := list(_dots(history, measure, is_relative, runs)))
    ]
    gates = [
        Note(*worst, point.run)
        for point in points
        if (worst := rulings.worst(point.side, runs[point.run].reported.gates))
    ]
    notes = [*_changes(history, runs), *_gate_notes(history, runs), *_gaps(history)]
    return Panel(title, charts, notes, gates)


def _dots(
    history: History, measure: str, is_relative: bool, runs: Sequence[PastRun]
) -> Iterator[Dot]:
    steps = [step for step in history.changes if step.measure == measure and not step.gradual]
    marks = {step.later.run: _mark(step) for step in steps}
    for point in history.points:
        if is_relative and (bounds := point.movement(measure)):
            figure, text = Interval(bounds.value, bounds.low, bounds.high), decisions.span(bounds)
        elif is_relative or (point.stopped and point.movement(measure)):
            continue
        else:
            text = _estimate(measure, figure := point.figure(measure))
        mark = marks.get(point.run, ("≠", "apart") if point.incomparable else ("", ""))
        mark = ("×", "unsound") if point.unsound else mark
        yield Dot(point, runs[point.run], figure, text, *mark)


def _estimate(measure: str, figure: Interval) -> str:
    if measure in GATED or figure.value is None:
        return formatting.estimate(figure)
    value, low, high = (_amount(measure, x or 0) for x in (figure.value, figure.low, figure.high))
    return value if low == high else f"{value} [{low.lstrip('$')}, {high.lstrip('$')}]"


def _mark(change: Step) -> tuple[str, str]:
    rose = change.after > change.before
    return "▲" if rose else "▼", "worse" if rose == (change.measure in _TITLES) else "better"


def _changes(history: History, runs: Sequence[PastRun]) -> Iterator[Note]:
    for change in sorted(history.changes, key=lambda change: change.later.run):
        yield Note(*_mark(change), _sentence(change, runs), change.later.run)
    if not history.tested:
        yield Note("", "", "No two runs could be compared.")
    elif not history.changes:
        yield Note("", "", "No real change is shown between the runs that could be compared.")


def _gate_notes(history: History, runs: Sequence[PastRun]) -> Iterator[Note]:
    """Tell of a new baseline, and of a gate that turned red where no fall is marked."""
    marked = {c.later.run for c in history.changes if c.after < c.before and c.measure in GATED}
    was_red, baseline = False, None
    for point in history.points:
        if not point.decisions:
            continue
        gate = min(point.decisions, key=lambda decision: rulings.RANKS[decision.outcome])
        name, is_red = _name(point, runs), gate.outcome == "worse"
        version = runs[point.run].baselines.get(point.side.records[0].trial.series, baseline)
        if baseline not in (None, version):
            yield Note("", "", f"From {name} on, the gate has a new baseline.")
        if is_red and not was_red and point.run not in marked:
            said = f"The gate of {name} says that {decisions.headline(gate)}."
            is_doubtful = gate is point.decision and not gate.exact
            doubt = " The other runs do not confirm a fall there." * is_doubtful
            yield Note("✕", "failed", said + doubt, point.run)
        was_red, baseline = is_red or (was_red and not gate.not_worse), version


def _gaps(history: History) -> Iterator[Note]:
    sound = [point for point in history.points if not point.unsound]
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


def _name(point: Standing, runs: Sequence[PastRun]) -> str:
    return f"run {point.run + 1}" + (f" ({commit})" if (commit := runs[point.run].commit) else "")


def _sentence(change: Step, runs: Sequence[PastRun]) -> str:
    name = _TITLES.get(change.measure, change.measure).capitalize()
    moved = f"{name} {'rose' if change.after > change.before else 'fell'}"
    where = f"between {_name(change.earlier, runs)} and {_name(change.later, runs)}"
    subjects = count(len(change.subjects), "subject")
    if (pooled := change.later.pooled) and (bounds := change.later.movement(change.measure)):
        return (
            f"{moved} {where}, whose gate puts it at {decisions.span(bounds)} points from the "
            f"baseline. The reviews of {count(len(change.earlier.pooled), 'run')} before and "
            f"{len(pooled)} after confirm the change, on {subjects}."
        )
    before, after = (_amount(change.measure, x, 1) for x in (change.before, change.after))
    gradual = " No single step shows it." * change.gradual
    return f"{moved} from {before} to {after} {where}, on {subjects}.{gradual}"


def _amount(measure: str, value: float, decimals: int = 0) -> str:
    if measure == "usd":
        places = max(2, 1 - math.floor(math.log10(value))) if value > 0 else 0
        return f"${value:,.{places + decimals}f}"
    return f"{value:,.0f}" if measure == "tokens" else f"{value:.{decimals}%}"
