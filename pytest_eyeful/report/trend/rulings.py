"""What all the gates of one run said about one reviewer."""

from collections.abc import Iterator, Sequence

from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.gate.comparison import BASELINE
from pytest_eyeful.gate.decision import Decision
from pytest_eyeful.gate.regression import MetricChange
from pytest_eyeful.report import decisions, verdicts
from pytest_eyeful.report.summary import GateOutcome, decisions_of
from pytest_eyeful.text import count, one_line

RANKS = {"worse": 0, "regressed": 0, "undecided": 1, "inconclusive": 1, "not worse": 2, "held": 2}
"""The worst comes first."""
_MARKS = ("✕", "failed"), ("?", "partial"), ("✓", "passed")


def worst(side: ReviewerRuns, gates: Sequence[GateOutcome]) -> tuple[str, str, str] | None:
    """Give its sign, its tone and its words."""
    rulings = (ruling for gate in gates for ruling in _rulings(side, gate))
    found = min(rulings, key=lambda ruling: RANKS[ruling[0]], default=None)
    return found and (*_MARKS[RANKS[found[0]]], found[1])


def is_about(side: ReviewerRuns, check: Decision | MetricChange) -> bool:
    about = (check.dataset, check.reviewer, check.condition)
    return about == (side.dataset, side.reviewer, side.condition)


def _rulings(side: ReviewerRuns, gate: GateOutcome) -> Iterator[tuple[str, str]]:
    """Give its comparisons. A gate that made none, such as a floor, may be about any reviewer."""
    checks: list[Decision | MetricChange] = [*decisions_of([gate]), *gate.shifts]
    yield from (own := [_ruling(check) for check in checks if is_about(side, check)])
    if gate.outcome == "failed" and (not checks or (own and gate.error)):
        yield "worse", f"{one_line(gate.name)} failed"


def _ruling(check: Decision | MetricChange) -> tuple[str, str]:
    rival = "" if check.against == BASELINE else f" against {one_line(check.against)}"
    if isinstance(check, MetricChange):
        state = verdicts.shift_state(check)
        return state, f"{check.metric} {state}{rival}"
    made = f"{check.reviews:,} of " * (check.reviews < check.planned)
    cutoffs = decisions.who(check).removeprefix(check.reviewer)
    text = f"{check.outcome}{rival}, after {made}{count(check.planned, 'review')}{cutoffs}"
    return check.outcome, text
