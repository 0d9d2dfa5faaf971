"""Decisions in words, the same in every format."""

import math
from collections.abc import Iterator

from pytest_eyeful.gate.decision import Decision, Movement
from pytest_eyeful.gate.forecast import DEEP_BASELINE, Forecast
from pytest_eyeful.report.formatting import Paragraph, listed
from pytest_eyeful.text import count


def headline(decision: Decision, opening: str = "it") -> str:
    name, margin = who(decision), _points(decision.margin)
    if decision.outcome == "worse":
        fallen = " and ".join(metric for metric, bounds in metrics(decision) if bounds.high < 0)
        risen = " and ".join(sign.name for sign in decision.health if sign.state == "risen")
        faults = [fallen and f"is worse in {fallen}", risen and f"has more {risen}"]
        return f"{name} {', and '.join(filter(None, faults))}"
    if decision.outcome == "undecided":
        if doubtful := [sign.name for sign in decision.health if sign.state == "doubtful"]:
            return f"{opening} is undecided whether {name} has more {' and '.join(doubtful)}"
        unclear = (b.margin for _, b in metrics(decision) if b.margin and b.low <= -b.margin)
        margin = _points(min(unclear, default=decision.margin))
        return f"{opening} is undecided whether {name} is worse by more than {margin}"
    by = f" by more than {margin}" if decision.margin else ""
    but = f", but {count(decision.unselected, 'subject')} did not run"
    return f"{name} is not worse{by}{but if decision.unselected else ''}"


def who(decision: Decision) -> str:
    lowest = f" (at {decision.severity} severity and above)" if decision.severity else ""
    return decision.reviewer + lowest


def metrics(decision: Decision) -> list[tuple[str, Movement]]:
    return [("precision", decision.precision), ("recall", decision.recall)]


def span(bounds: Movement) -> str:
    if bounds.value is None:
        return "undefined"
    low, high = (f"{100 * end:+z.1f}" for end in (bounds.low, bounds.high))
    return low if low == high else f"{low} to {high}"


def _levels(bounds: Movement) -> str:
    return "" if bounds.value is None else f" (was {bounds.before:.1%}, now {bounds.after:.1%})"


def explain(decision: Decision) -> Iterator[Paragraph]:
    view = [decision.dataset]
    if decision.condition != "none":
        view.append(f"after {decision.condition} verification")
    sentence = headline(decision, opening="It")
    yield Paragraph(f"{sentence}, on {', '.join(view)}. {_basis(decision)}")
    figures = [f"{name} {span(each)}{_levels(each)}" for name, each in metrics(decision)]
    yield from listed("figures", "Change against the baseline, in points:", figures)
    yield from listed("health", "Health:", [str(s) for s in decision.health if s.state != "steady"])
    sentences = [
        f"The margin for {name} is {_points(each.margin)}, which is half of the baseline's figure."
        for name, each in metrics(decision)
        if each.margin and each.margin < decision.margin
    ]
    if decision.reviews < decision.planned and any(each.value for _, each in metrics(decision)):
        sentences.append("Go by the bounds: an early decision tends to exaggerate a change.")
    yield from map(Paragraph, [*sentences, *decision.caveats, *_advice(decision)])


def forecast(expected: Forecast, asked: float, planned: int, cost: str) -> str:
    """Say what a plan can decide. `cost` is a sentence on the expected reviews, or is empty."""
    if expected.margin is None:
        return (
            "This plan is too small to decide any margin, since none may be over half of the "
            f"baseline's figure. Add subjects or runs.{cost}"
        )
    if not expected.margin:
        return f"It decides any margin exactly, after {count(planned, 'review')}.{cost}"
    margin = math.ceil(1000 * expected.margin) / 1000
    text = (
        f"This plan can decide a margin of {_points(margin)}: an "
        f"unchanged reviewer would clear that nine times in ten. At {_points(asked)}, "
        f"expect it to pass {expected.green:.0%} of the time, after {expected.reviews:,} of "
        f"{count(planned, 'review')} on average.{cost}"
    )
    if expected.margin > asked:
        text += " Add subjects or runs, or widen the margin."
    if expected.assumed:
        text += (
            " With no baseline of several runs, this assumes that reruns disagree on one defect "
            "in ten."
        )
    return text


def _basis(decision: Decision) -> str:
    planned = count(decision.planned, "review")
    if decision.exact:
        return f"That is exact, from {planned}."
    if decision.reviews == decision.planned:
        return f"That took all {planned}."
    return f"It stopped after {decision.reviews:,} of {planned}."


def _advice(decision: Decision) -> list[str]:
    if decision.better:
        runs = "" if decision.exact else f" --eyeful-runs {DEEP_BASELINE}"
        return [
            f"{decision.reviewer} is shown to be better, so consider moving the baseline: run "
            f"pytest with `--eyeful-full --eyeful-fresh{runs}`, save it with `pytest-eyeful "
            "baseline`, and commit the file."
        ]
    if not (remedy := decision.remedy):
        return []
    wider = f" A margin of {_points(remedy.margin)} would pass." if remedy.margin else ""
    return [
        f"Undecided is red.{wider} To decide this "
        f"margin takes about {count(remedy.subjects, 'subject')}, or {count(remedy.runs, 'run')} "
        f"against a baseline of {count(remedy.baseline_runs, 'run')}."
    ]


def _points(share: float) -> str:
    return f"{100 * share:.3g} point{'' if share == 0.01 else 's'}"
