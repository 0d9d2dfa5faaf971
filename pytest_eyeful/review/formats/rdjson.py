"""reviewdog's rdjson."""

from typing import Any

from pytest_eyeful.review.formats.items import dig, listed


def items(document: Any) -> list[Any] | None:
    if not isinstance(document, dict):
        return None
    if "diagnostics" in document:
        return [_item(each) for each in listed(document, "diagnostics")]
    # reviewdog leaves an empty list out.
    source = document.get("source")
    empty = (
        isinstance(source, dict) and "name" in source and set(document) <= {"source", "severity"}
    )
    return [] if empty else None


def _item(diagnostic: dict[str, Any]) -> dict[str, Any]:
    severity = dig(diagnostic, "severity")
    return {
        "message": diagnostic.get("message"),
        "path": dig(diagnostic, "location.path"),
        "line": dig(diagnostic, "location.range.start.line"),
        "end_line": dig(diagnostic, "location.range.end.line"),
        "severity": severity.lower() if isinstance(severity, str) else None,
        "category": dig(diagnostic, "code.value"),
    }
