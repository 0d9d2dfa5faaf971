"""What --eyeful-plan says: the cost, what each gate could decide, and what a budget buys."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator

from pytest_eyeful.engine.estimates import Estimates, money
from pytest_eyeful.engine.ledger import Ledger
from pytest_eyeful.engine.plan import Gated
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.gate import forecast, preconditions
from pytest_eyeful.gate.looks import looks
from pytest_eyeful.gate.results import Asked
from pytest_eyeful.gate.samples import Sample
from pytest_eyeful.gate.sequential import SequentialTest
from pytest_eyeful.gate.spec import GateSpec, margins_of
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Trial
from pytest_eyeful.report import decisions, terminal
from pytest_eyeful.text import count, escape_controls


def in_words(ledger: Ledger, workers: int) -> list[str]:
    plan, known = ledger.plan, (ledger.stored_baseline, ledger.planned)
    estimates = Estimates(ledger.settings, plan.trials, *known, workers)
    rows = estimates.lines()
    if unbuilt := len({(r.trial.dataset, r.trial.subject) for r in ledger.planned if r.is_unbuilt}):
        rows.append(f"No review counts as cached on {count(unbuilt, 'subject')} not yet built.")
    paragraphs = [
        *estimates.of_judging(),
        *(_of_gate(ledger, each, spec, estimates) for each in plan.gated for spec in each.specs),
        *_of_budget(ledger, estimates),
    ]
    return [
        "\n".join(line for text in own for line in terminal.wrap(escape_controls(text)))
        for own in (rows, *([paragraph] for paragraph in paragraphs))
    ]


def _of_gate(ledger: Ledger, gated: Gated, spec: GateSpec, estimates: Estimates) -> str:
    trials = ledger.plan.order_of(gated)
    subjects = len({trial.subject for trial in trials})
    who = f"The gate on {spec.reviewer}, on {count(subjects, 'subject')} of {gated.series[0]}"
    try:
        test, other = _test_of(ledger, gated, spec)
    except EyefulError as error:
        return f"{who}. It would fail. {error}"
    may_stop = not (ledger.settings.full or ledger.plan.is_read_whole)
    expected = forecast.expected(test, subjects, other, may_stop=may_stop)
    needed = Counter(trial.series for trial in _of_rival(ledger, gated, spec))
    asked = margins_of(spec.margin)
    cost = estimates.of_next({**needed, gated.series: expected.reviews})
    return f"{who}. {decisions.forecast(expected, min(asked.values()), len(trials), cost)}"


def _of_budget(ledger: Ledger, estimates: Estimates) -> Iterator[str]:
    """Prefer more subjects to more runs, which tell less."""
    if (budget := ledger.settings.budget) is None:
        return
    if (affordable := estimates.affordable(budget)) is None:
        yield f"To see what {money(budget)} buys, review a few subjects first, with -k."
        return
    shared = ", shared among all," * (len(affordable) > 1)
    for series, trials in grouped(ledger.plan.trials, lambda trial: trial.series).items():
        whose = f"{money(budget)}{shared} buys {series[2]}, on {series[0]},"
        listed, reviews = len({trial.subject for trial in trials}), affordable[series]
        if not (subjects := min(listed, reviews)):
            yield f"{whose} no whole review."
            continue
        runs = reviews // subjects
        options = [f"sample={subjects}"] * (subjects < listed)
        options += [f"runs={runs}"] * (reviews < len(trials))
        how = f" (write {' and '.join(options)})" if options else ""
        said = f"{whose} {count(subjects, 'subject')} with {count(runs, 'run')} each{how}."
        gates = [(g, spec) for g in ledger.plan.gated if g.series == series for spec in g.specs]
        yield said + "".join(_margin_for(ledger, *gate, subjects, runs) for gate in gates[:1])


def _margin_for(ledger: Ledger, gated: Gated, spec: GateSpec, subjects: int, runs: int) -> str:
    try:
        test, other = _test_of(ledger, gated, spec)
    except EyefulError:
        return ""  # The gate's own paragraph has the cause.
    if isinstance(other, Sample):  # Keep so many subjects, evenly spread.
        other = other.where(other.subjects % ((other.subjects.max() + 1) / subjects) < 1)
    elif spec.against:
        other = min(other, runs)
    smaller = dataclasses.replace(test, looks=looks(subjects, subjects * runs, test.exact))
    margin = forecast.expected(smaller, subjects, other).margin
    if margin is None:
        return " That is too few to decide any margin."
    return f" That can decide a margin of {math.ceil(1000 * margin) / 10:g} points."


def _of_rival(ledger: Ledger, gated: Gated, spec: GateSpec) -> list[Trial]:
    return [each for each in ledger.plan.trials if each.series == (*gated.series[:2], spec.against)]


def _test_of(ledger: Ledger, gated: Gated, spec: GateSpec) -> tuple[SequentialTest, Sample | int]:
    """Give the gate's test, and the baseline or else the runs that the other side will have."""
    if ledger.stored_baseline and not spec.against:
        decider = ledger.decider(spec, Asked())
        preconditions.require_coverage(decider.comparison)
        preconditions.require_ratings(decider.comparison)
        return decider.test, decider.comparison.baseline_sample
    plan, is_exact = ledger.plan, ledger.is_steady(gated, spec)
    rivals = (trial.runs for trial in _of_rival(ledger, gated, spec))
    test = SequentialTest(spec.margin, plan.looks_of(gated), spec.alpha, is_exact, spec.max_rise)
    return test, next(rivals, forecast.BASELINE_RUNS)
