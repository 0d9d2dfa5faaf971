"""How gates and whole runs ended, in words. Each format chooses among these paragraphs."""

from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from pytest_eyeful.gate.decision import Decision
from pytest_eyeful.gate.regression import MetricChange
from pytest_eyeful.report import decisions
from pytest_eyeful.report.formatting import Paragraph, listed, p_value, points, under
from pytest_eyeful.report.summary import Ending, GateOutcome, Summary, decisions_of
from pytest_eyeful.text import count, escape_controls

_STATES = {"regressed": "regressed", "inconclusive": "is inconclusive", "held": "did not regress"}


def outcome_of(
    name: str, ending: Ending, shifts: list[MetricChange], decision: Decision | None, error: str
) -> GateOutcome:
    gate = GateOutcome(name, ending, "", shifts, decision, escape_controls(error))
    return replace(gate, message=as_text(explain(gate)))


def explain(gate: GateOutcome, without: Container[str] = ()) -> list[Paragraph]:
    """Give all that a gate says, less the kinds of paragraph that are shown in another way."""
    return [paragraph for paragraph in _paragraphs(gate) if paragraph.kind not in without]


def as_text(paragraphs: Iterable[Paragraph]) -> str:
    lines = (line for p in paragraphs for line in (p.text, *(f"  {item}" for item in p.items)))
    return escape_controls("\n".join(lines))


def _paragraphs(gate: GateOutcome) -> Iterator[Paragraph]:
    yield from map(Paragraph, gate.error.splitlines())
    if gate.decision is not None:
        yield from decisions.explain(gate.decision)
        yield from _losses(gate.decision)
    for shift in sorted(gate.shifts, key=lambda shift: not shift.regressed):
        yield Paragraph(_sentence(shift) + ("" if shift.regressed else f" {reach(shift)}"))
        yield from _losses(shift) if shift.fell else ()


def _losses(drop: Decision | MetricChange) -> Iterator[Paragraph]:
    yield from listed("losses", "Defects newly missed:", drop.newly_missed)
    yield from listed("losses", "New unconfirmed findings:", drop.newly_invalid)


def shift_state(shift: MetricChange) -> str:
    return "regressed" if shift.regressed else "inconclusive" if shift.inconclusive else "held"


def _sentence(shift: MetricChange) -> str:
    state = _STATES[shift_state(shift)]
    return (
        f"The {shift.metric} of {under(shift.reviewer, shift.condition)} {state} against "
        f"{shift.against}: {shift.before:.1%} to {shift.after:.1%}, {points(shift)} points, "
        f"{p_value(shift.p)}, on {count(shift.subjects, 'subject')}."
    )


def reach(shift: MetricChange) -> str:
    """Say what a comparison that passed could have seen."""
    left_out = ""
    if shift.uncompared:
        left_out = (
            f"{count(shift.uncompared, 'subject')} of this run could not be compared, "
            f"being absent from {shift.against}. "
        )
    if not shift.before:
        return f"{left_out}It was zero before, so this gate cannot fail."
    if shift.detectable >= shift.before:
        power = "This run is too small to count on catching a drop of any size."
    else:
        power = f"It would catch a drop of {100 * shift.detectable:.0f} points with 80% power."
    # A real drop would be taken for noise here, and the advice be far too high.
    if shift.detectable > 0.05 and shift.tolerance < 0.05 and not shift.fell:
        runs, subjects = shift.runs_for_5_points, shift.subjects_for_5_points
        power += f" To catch 5 points takes {count(runs, 'run')} or {count(subjects, 'subject')}."
    return left_out + power


def gate_state(gate: GateOutcome) -> str:
    unsure = (gate.decision is not None and not gate.decision.not_worse) or any(
        shift.inconclusive for shift in gate.shifts
    )
    return "inconclusive" if unsure and gate.outcome == "passed" else gate.outcome


def verdict(summary: Summary) -> tuple[str, str]:
    """Give a state and its headline. Only a whole run whose gates all passed is "passed"."""
    states = [gate_state(gate) for gate in summary.gates]
    red = [decisions.headline(each) for each in summary.decisions if not each.not_worse]
    failed = [gate for gate in summary.gates if gate.outcome == "failed"]
    if red and decisions_of(failed):
        return "failed", f"Failed: {'; '.join(dict.fromkeys(red))}"
    if drops := _named(shift for gate in failed for shift in gate.shifts if shift.regressed):
        return "failed", f"Failed: {drops} regressed"
    if failed:
        return "failed", f"Failed: {count(len(failed), 'gate')}"
    if lost := summary.unmeasured_reviewers:
        return "failed", f"Failed: every review by {', '.join(lost)} failed or was excluded"
    if red:
        return "inconclusive", f"No gate failed, but {red[0]}"
    if any(shift.regressed for shift in summary.shifts):
        return "partial", "A comparison regressed, though no gate failed"
    if not summary.complete:
        return "partial", "Partial run: these figures are incomplete"
    if summary.problems:
        return "partial", f"{count(len(summary.problems), 'review')} could not be scored"
    if falls := _named(shift for shift in summary.shifts if shift.fell):
        return "inconclusive", f"Inconclusive: {falls} fell, but not past the gate"
    if "inconclusive" in states:
        return "inconclusive", "Inconclusive: no regression seen, but too little data to see one"
    if "passed" not in states:
        return "measured", "Measured, but no gate ran"
    if "skipped" in states:
        return "measured", f"{count(states.count('passed'), 'gate')} passed, and others skipped"
    if len(states) == len(summary.decisions) == 1:
        return "passed", f"Passed: {decisions.headline(summary.decisions[0])}"
    # A drop that was not proved is not thereby ruled out.
    if falls := _named(s for s in summary.shifts if s.value < -s.tolerance - 1e-9):
        return "inconclusive", f"Inconclusive: {falls} is lower, but that could be chance"
    return "passed", f"Passed: {count(len(states), 'gate')} held"


def _named(shifts: Iterable[MetricChange]) -> str:
    return ", ".join(dict.fromkeys(f"{shift.metric} of {shift.reviewer}" for shift in shifts))
