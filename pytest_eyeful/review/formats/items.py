"""An item is one finding as a dict with our field names. Every format is read into items."""

import re
from typing import Any

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Repro
from pytest_eyeful.text import line_range, one_line, well_formed

FIELDS = ("path", "line", "end_line", "message", "severity", "category", "fix", "repro")
_OTHER_NAMES = {"path": "file", "line": "start_line"}


def to_finding(item: Any) -> Finding:
    if not isinstance(item, dict):
        raise Unreadable("it is not an object")
    item = {str(name).lower(): value for name, value in item.items()}
    item = {ours: item.get(theirs) for ours, theirs in _OTHER_NAMES.items()} | item
    if not (message := _text(item, "message")) or not message.strip():
        raise Unreadable("it has no `message`")
    return Finding(
        message.strip(),
        _text(item, "path"),
        *line_range(item.get("line"), item.get("end_line")),
        _text(item, "severity"),
        _text(item, "category"),
        _text(item, "fix"),
        _repro(item.get("repro")),
    )


def listed(document: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(items := document[name], list):
        raise Unreadable(f"`{name}` must be a list")
    if not items and document.get("error"):
        raise Unreadable(f"it reports an error: {one_line(str(document['error']))}")
    return items


def dig(value: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        if isinstance(value, list) and re.fullmatch(r"-?\d+", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _text(item: dict[str, Any], name: str) -> str | None:
    value = item.get(name)
    if isinstance(value, dict | list):
        raise Unreadable(f"`{name}` must be text")
    return None if value in (None, "") else well_formed(str(value))


def _repro(item: Any) -> Repro | None:
    if not item:
        return None
    if not isinstance(item, dict) or not (test := _text(item, "test")):
        raise Unreadable("`repro` must be an object with a `test`")
    others = (_text(item, name) for name in ("oracle", "quote", "source"))
    return Repro(test, _text(item, "patch"), _text(item, "fails") or "", *others)
