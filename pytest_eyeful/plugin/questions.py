"""The arguments of the `eyeful_gate` marker, checked before anything is spent."""

import msgspec
import pytest

from pytest_eyeful.model import Question
from pytest_eyeful.stats.severity import LEVELS, RANKS

USAGE = 'Write @pytest.mark.eyeful_gate(reviewer="mine", margin=0.05), and take `decision`.'


def question_of(gate: pytest.Item) -> Question | None:
    """None for a bare gate, which asks `results` whatever it likes."""
    marker = gate.get_closest_marker("eyeful_gate")
    assert marker
    if not (marker.args or marker.kwargs):
        return None
    takes_decision = "decision" in getattr(gate, "fixturenames", ())
    if sum(bool(each.kwargs) for each in gate.iter_markers("eyeful_gate")) > 1:
        raise _refusal(gate, "it has several eyeful_gate markers, and a test makes one decision")
    if marker.args or not takes_decision:
        raise _refusal(
            gate, "its marker takes only keywords" if marker.args else "it lacks `decision`"
        )
    try:
        question = msgspec.convert(dict(marker.kwargs), Question)
    except msgspec.ValidationError as error:
        raise _refusal(gate, str(error).replace("$.", "")) from None
    if not 0 <= question.margin < 1:
        raise _refusal(gate, "margin must be a share below 1, so 5 points are 0.05")
    if not 0.0001 <= question.alpha <= 0.5:
        raise _refusal(gate, "alpha must be from 0.0001 to 0.5")
    if question.severity is not None and question.severity.lower() not in RANKS:
        raise _refusal(gate, f"severity must be one of {', '.join(LEVELS)}")
    return question


def reads_all_results(gate: pytest.Item) -> bool:
    return question_of(gate) is None or "results" in getattr(gate, "fixturenames", ())


def uses_baseline(gate: pytest.Item) -> bool:
    return bool({"baseline", "decision"} & set(getattr(gate, "fixturenames", ())))


def _refusal(gate: pytest.Item, problem: str) -> pytest.UsageError:
    return pytest.UsageError(f"{gate.nodeid}: {problem}. {USAGE}")
