"""Finds the findings document in a reviewer's output, and tells its format by its shape."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Repro
from pytest_eyeful.reviewers import sarif
from pytest_eyeful.text import (
    Embedded,
    embedded_json,
    line_range,
    one_line,
    repository_path,
    well_formed,
    without_thinking,
)

MOST_FINDINGS = 10_000
FIELDS = ("path", "line", "end_line", "message", "severity", "category", "fix", "repro")
_OTHER_NAMES = {"path": "file", "line": "start_line"}
_BROKEN_DOCUMENT = re.compile(r'"(findings|runs|diagnostics|message)"\s*:')


@dataclass(frozen=True)
class Reader:
    extension: Callable[[str], Sequence[Finding] | None] = lambda output: None
    """Other plugins' formats."""

    def read(
        self, output: str, checkout: str = "", fields: Mapping[str, str] | None = None
    ) -> tuple[Finding, ...]:
        findings = None if fields else self.extension(output)
        if findings is None:
            items = _mapped(output, fields) if fields else _only_document(output)
            if len(items) > MOST_FINDINGS:
                raise Unreadable(f"it holds more than {MOST_FINDINGS:,} findings")
            findings = [_numbered(item, number) for number, item in enumerate(items, start=1)]
        return tuple(located(finding, checkout) for finding in findings)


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


def _numbered(item: Any, number: int) -> Finding:
    try:
        return to_finding(item)
    except Unreadable as error:
        raise Unreadable(f"finding {number} is malformed: {error}") from None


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


def located(finding: Finding, checkout: str = "") -> Finding:
    """A path outside the checkout stays as text. It is never opened."""
    if not finding.path:
        return finding
    path = repository_path(finding.path)
    inside = path.removeprefix(f"{checkout}/") if checkout else path
    return replace(finding, path=repository_path(inside))


def _only_document(output: str) -> list[Any]:
    text = without_thinking(output)
    documents: list[list[Any]] = []
    for found in embedded_json(text):
        if found.value is None and _BROKEN_DOCUMENT.search(text, found.start, found.end):
            raise Unreadable(
                f"its JSON breaks off at: {one_line(text[max(found.end - 40, 0) :], 80)}"
            )
        items = _items(found, text)
        if items is not None and items not in documents:
            documents.append(items)
    if len(documents) > 1:
        raise Unreadable("it holds several findings documents that differ. Print only one")
    if not documents:
        raise Unreadable('it holds no findings document. For none, print {"findings": []}')
    return documents[0]


def _items(found: Embedded, text: str) -> list[Any] | None:
    value = found.value
    if isinstance(value, list):
        if value:
            named = (isinstance(item, dict) and map(str.lower, item) for item in value)
            return value if any(names and "message" in names for names in named) else None
        # Prose and code are full of "[]": only one that stands alone says "no findings".
        before, after = text[max(found.start - 20, 0) : found.start], text[found.end :]
        fenced = re.search(r"```\w*\s*\Z", before) and re.match(r"\s*```", after)
        last_line = not before.rpartition("\n")[2].strip() and not after.strip()
        return [] if fenced or last_line else None
    if not isinstance(value, dict):
        return None
    value = {name.lower(): field for name, field in value.items()}
    try:
        if "runs" in value and {"version", "$schema"} & set(value):
            return sarif.items(value)
        if "findings" in value:
            return _listed(value, "findings")
        if "diagnostics" in value:
            return [_from_rdjson(each) for each in _listed(value, "diagnostics")]
    except (AttributeError, TypeError, LookupError, ValueError) as error:
        raise Unreadable(f"its document has an unexpected shape ({error!r})") from None
    # reviewdog leaves an empty list out.
    source = value.get("source")
    empty = isinstance(source, dict) and "name" in source and set(value) <= {"source", "severity"}
    return [] if empty else None


def _listed(document: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(items := document[name], list):
        raise Unreadable(f"`{name}` must be a list")
    if not items and document.get("error"):
        raise Unreadable(f"it reports an error: {one_line(str(document['error']))}")
    return items


def _from_rdjson(diagnostic: dict[str, Any]) -> dict[str, Any]:
    severity = _dig(diagnostic, "severity")
    return {
        "message": diagnostic.get("message"),
        "path": _dig(diagnostic, "location.path"),
        "line": _dig(diagnostic, "location.range.start.line"),
        "end_line": _dig(diagnostic, "location.range.end.line"),
        "severity": severity.lower() if isinstance(severity, str) else None,
        "category": _dig(diagnostic, "code.value"),
    }


def _mapped(output: str, fields: Mapping[str, str]) -> list[Any]:
    """Items at the dotted paths of `fields`. Of a stream of events, the last to have them."""
    values = (_dig(each.value, fields.get("findings", "")) for each in embedded_json(output))
    held = [value for value in values if isinstance(value, list | str | dict)]
    if not held:
        raise Unreadable(f"it holds no JSON with `{fields.get('findings', '')}`")
    if isinstance(held[-1], str):  # an agent's final message
        inner = {name: path for name, path in fields.items() if name != "findings"}
        return _mapped(held[-1], inner) if inner else _only_document(held[-1])
    if isinstance(held[-1], dict):
        raise Unreadable(f"`{fields.get('findings', '')}` must be a list")
    return [{name: _dig(item, fields.get(name, name)) for name in FIELDS} for item in held[-1]]


def _dig(value: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        if isinstance(value, list) and re.fullmatch(r"-?\d+", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value
