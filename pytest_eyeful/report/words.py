"""Figures and verdicts in words, the same in every format."""

from pytest_eyeful.report import decisions
from pytest_eyeful.report.summary import GateOutcome, Summary
from pytest_eyeful.stats.pairs import Comparison
from pytest_eyeful.stats.regression import MetricChange
from pytest_eyeful.stats.resampling import Interval
from pytest_eyeful.text import count

UNDEFINED = "n/a"
_TOO_FEW_FOR_INTERVALS = 10


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.0%}"


def estimate(figure: Interval) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return UNDEFINED
    return f"{figure.value:.0%} [{100 * figure.low:.0f}, {100 * figure.high:.0f}]"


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


def recall_leader(pair: Comparison) -> str | None:
    """McNemar's test takes defects as independent, so the interval over subjects must agree."""
    return _leader(pair, pair.recall) if pair.mcnemar.p_holm <= 0.05 else None


def precision_leader(pair: Comparison) -> str | None:
    return _leader(pair, pair.precision) if pair.subjects >= _TOO_FEW_FOR_INTERVALS else None


def _leader(pair: Comparison, difference: Interval) -> str | None:
    return pair.a if (difference.low or 0) > 0 else pair.b if (difference.high or 0) < 0 else None


def difference(pair: Comparison) -> str:
    finder, sharper = recall_leader(pair), precision_leader(pair)
    if not finder and not sharper:
        return "No real difference shown: this could be chance."
    if finder == sharper:
        return f"Real: {finder} finds more and is more precise."
    if finder and sharper:
        return f"Real: {finder} finds more, and {sharper} is more precise."
    if finder:
        rest = "" if pair.precision.value is None else " The gap in precision could be chance."
        return f"Real: {finder} finds more.{rest}"
    return f"Real: {sharper} is more precise. The gap in recall could be chance."


def shift_state(shift: MetricChange) -> str:
    return "regressed" if shift.regressed else "inconclusive" if shift.inconclusive else "held"


def shift_sentence(shift: MetricChange) -> str:
    view = "" if shift.condition == "none" else f" ({shift.condition})"
    state = {"held": "did not regress", "inconclusive": "is inconclusive"}.get(
        shift_state(shift), "regressed"
    )
    return (
        f"The {shift.metric} of {shift.reviewer}{view} {state} against {shift.against}: "
        f"{shift.before:.1%} to {shift.after:.1%}, {points(shift)} points, {p_value(shift.p)}, "
        f"on {count(shift.subjects, 'subject')}."
    )


def reach(shift: MetricChange) -> str:
    """What a comparison that passed could have seen."""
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


def explain(shift: MetricChange) -> list[str]:
    """All that a gate says of one comparison."""
    lines = [shift_sentence(shift) + ("" if shift.regressed else f" {reach(shift)}")]
    if not shift.fell:
        return lines
    lines += decisions.listed("Defects newly missed:", shift.newly_missed)
    return lines + decisions.listed("New unconfirmed findings:", shift.newly_invalid)


def gate_state(gate: GateOutcome) -> str:
    unsure = gate.decided not in (None, "not worse") or any(s.inconclusive for s in gate.shifts)
    return "inconclusive" if unsure and gate.outcome == "passed" else gate.outcome


def verdict(summary: Summary) -> tuple[str, str]:
    """A state, and the headline for it. Only a whole run whose gates all passed is "passed"."""
    states = [gate_state(gate) for gate in summary.gates]
    red = [decisions.headline(each) for each in summary.decisions if not each.not_worse]
    if red and any(gate.outcome == "failed" and gate.decided for gate in summary.gates):
        return "failed", f"Failed: {'; '.join(dict.fromkeys(red))}"
    if "failed" in states:
        failed = (shift for g in summary.gates if g.outcome == "failed" for shift in g.shifts)
        drops = {f"{s.metric} of {s.reviewer}": None for s in failed if s.regressed}
        cause = f"{', '.join(drops)} regressed" if drops else count(states.count("failed"), "gate")
        return "failed", f"Failed: {cause}"
    if lost := summary.unmeasured_reviewers:
        return "failed", f"Failed: every review by {', '.join(lost)} failed or was excluded"
    if red:
        return "inconclusive", f"No gate failed, but {red[0]}"
    if any(shift.regressed for gate in summary.gates for shift in gate.shifts):
        return "partial", "A comparison regressed, though no gate failed"
    if not summary.complete:
        return "partial", "Partial run: these figures are incomplete"
    if summary.problems:
        return "partial", f"{count(len(summary.problems), 'review')} could not be scored"
    shifts = [shift for gate in summary.gates for shift in gate.shifts]
    if falls := {f"{s.metric} of {s.reviewer}": None for s in shifts if s.fell}:
        return "inconclusive", f"Inconclusive: {', '.join(falls)} fell, but not past the gate"
    if "inconclusive" in states:
        return "inconclusive", "Inconclusive: no regression seen, but too little data to see one"
    if "passed" not in states:
        return "measured", "Measured, but no gate ran"
    if "skipped" in states:
        return "measured", f"{count(states.count('passed'), 'gate')} passed, and others skipped"
    if len(states) == len(summary.decisions) == 1:
        return "passed", f"Passed: {decisions.headline(summary.decisions[0])}"
    # A drop that was not proved is not thereby ruled out.
    if falls := {
        f"{s.metric} of {s.reviewer}": None for s in shifts if s.value < -s.tolerance - 1e-9
    }:
        return (
            "inconclusive",
            f"Inconclusive: {', '.join(falls)} is lower, but that could be chance",
        )
    return "passed", f"Passed: {count(len(states), 'gate')} held"
