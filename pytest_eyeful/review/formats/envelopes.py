"""What an agent prints around its answer: one object, an array of events, or one event a line."""

from collections.abc import Iterable
from typing import Any

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.text import one_line


def events(values: Iterable[Any]) -> list[dict[str, Any]]:
    """The objects among `values`, and those in arrays of events."""
    found = []
    for value in values:
        if isinstance(value, dict):
            found.append(value)
        elif isinstance(value, list) and all(isinstance(v, dict) and "type" in v for v in value):
            found += value
    return found


def last_result(stream: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Find the event with which Claude Code ends."""
    return next(
        (e for e in reversed(stream) if e.get("type") == "result" and "is_error" in e), None
    )


def answer(event: dict[str, Any]) -> Any:
    """An answer that follows a schema stands beside the final message, which is then prose."""
    structured = event.get("structured_output")
    return event.get("result") if structured is None else structured


def refuse_failure(stream: list[dict[str, Any]]) -> None:
    """An agent that ends in an error may have printed part of an answer, or an empty one."""
    if not stream:
        return
    last = (result := last_result(stream)) or stream[-1]
    failed = last.get("type") in ("error", "turn.failed") and not {"path", "line"} & set(last)
    stopped = result and str(result.get("subtype")).startswith("error")
    if last.get("is_error") is True or stopped or (failed and last.get("error")):
        causes = (last.get(name) for name in ("error", "errors", "result", "subtype"))
        cause = next(filter(None, causes), "no cause is given")
        raise Unreadable(f"it reports an error: {one_line(str(cause))}")
