"""reviewdog's rdjson, and rdjsonl, which has one diagnostic a line."""

from typing import Any

from pytest_eyeful.repo.edits import Suggestion
from pytest_eyeful.review.formats.items import dig, listed

_NAMES = {"message", "location", "severity", "source", "code", "suggestions", "original_output"}
_SEVERITIES = {"1": "error", "2": "warning", "3": "info", "0": None, "unknown_severity": None}


def items(document: Any) -> list[Any] | None:
    if not isinstance(document, dict):
        return None
    if "diagnostics" in document:
        return [_item(each, document.get("severity")) for each in listed(document, "diagnostics")]
    # reviewdog leaves an empty list out.
    source = document.get("source")
    empty = (
        isinstance(source, dict) and "name" in source and set(document) <= {"source", "severity"}
    )
    return [] if empty else None


def lines(values: list[Any]) -> list[Any] | None:
    """The items of rdjsonl, or None. Without any location, its lines could be a log's."""
    said = [value for value in values if isinstance(value, dict) and "message" in value]
    if not any(dig(each, "location.path") for each in said):
        return None
    return [_item(each) for each in said if "location" in each or set(each) <= _NAMES]


def _item(diagnostic: dict[str, Any], usual_severity: Any = None) -> dict[str, Any]:
    suggestions = (_suggestion(each) for each in diagnostic.get("suggestions") or ())
    return {
        "message": diagnostic.get("message"),
        "location": diagnostic.get("location"),
        "severity": _severity(diagnostic.get("severity")) or _severity(usual_severity),
        "category": dig(diagnostic, "code.value"),
        "suggestions": tuple(filter(None, suggestions)),
    }


def _severity(value: Any) -> str | None:
    name = str(value or 0).lower()
    return _SEVERITIES.get(name, name)


def _suggestion(suggestion: Any) -> Suggestion | None:
    start = dig(suggestion, "range.start")
    ends = (start, dig(suggestion, "range.end") or start)
    numbers = [dig(end, name) or 0 for end in ends for name in ("line", "column")]
    text = dig(suggestion, "text") or ""
    if not isinstance(text, str) or not all(isinstance(number, int) for number in numbers):
        return None
    line, column, end_line, end_column = numbers
    return Suggestion(line, column, end_line, end_column, text)
