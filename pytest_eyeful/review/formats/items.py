"""An item is one finding as a dict with our field names. Every format is read into items."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import asdict

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Repro
from pytest_eyeful.ratings import confidence_in
from pytest_eyeful.repo.edits import Suggestion
from pytest_eyeful.review.formats.place_fields import WrittenPlace, read_place
from pytest_eyeful.text import one_line, well_formed

FIELDS = (
    *("path", "line", "end_line", "message"),
    *("severity", "category", "confidence", "fix", "repro"),
)
WRONG_SHAPE = (AttributeError, TypeError, LookupError, ValueError, OverflowError)
"""What JSON raises when it is read as if it had a format's shape, and has another."""


class Draft(Finding, frozen=True):
    """A finding that says more than a `Finding` holds. `places.resolve` makes it a plain one."""

    on_old_side: bool = False
    suggestions: tuple[Suggestion, ...] = ()
    absent_fields: tuple[str, ...] = ()


class Absent(NamedTuple):
    """The entries of `fields=` that no finding of a review has."""

    entries: Mapping[str, str]
    """Each as the user wrote it, with our name for its field."""
    has_more: bool
    """Whether this finding has fields that nothing reads, of which one may be meant."""


def to_finding(item: Any) -> Finding:
    if not isinstance(item, dict):
        raise Unreadable("it is not an object")
    place = read_place(item)
    item = {str(name).lower(): value for name, value in item.items()}
    if not (message := _message(item)):
        raise Unreadable("it has no `message`")
    absent = item.get("absent_fields")
    absent = absent if isinstance(absent, Absent) else Absent({}, False)
    finding = Finding(
        message,
        place.path,
        place.line,
        place.end_line,
        _text(item, "severity"),
        _text(item, "category"),
        _text(item, "fix"),
        _repro(item.get("repro")),
        unresolved=place.problem or _unmapped(place, absent),
        confidence=confidence_in(item.get("confidence", item.get("confidence_score"))),
    )
    suggestions = item.get("suggestions")
    suggestions = suggestions if isinstance(suggestions, tuple) else ()  # JSON holds no tuple
    if not (place.on_old_side or suggestions or absent.entries):
        return finding
    return Draft(
        **asdict(finding),
        on_old_side=place.on_old_side,
        suggestions=suggestions,
        absent_fields=tuple(absent.entries),
    )


def _message(item: dict[str, Any]) -> str:
    if message := _text(item, "message"):
        return message.strip()
    body = _text(item, "body") or _text(item, "description")
    return "\n".join(filter(None, [_text(item, "title"), body])).strip()


def _unmapped(place: WrittenPlace, absent: Absent) -> str | None:
    lacking = {"path": not place.path, "line": not place.line}
    for entry, name in absent.entries.items():
        if lacking.get(name) and absent.has_more:
            return f"fields= has {entry}, which the output lacks"
    return None


def listed(document: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(items := document[name], list):
        raise Unreadable(f"`{name}` must be a list")
    if not items:
        refuse_error(document)
    return items


def refuse_error(document: dict[str, Any]) -> None:
    if document.get("error"):
        raise Unreadable(f"it reports an error: {one_line(str(document['error']))}")


def dig(value: Any, path: str, default: Any = None) -> Any:
    for step in filter(None, path.split(".")):
        if isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else default
        else:
            value = value.get(step, default) if isinstance(value, dict) else default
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
