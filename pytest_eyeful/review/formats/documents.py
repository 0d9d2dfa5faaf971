"""Finds the one findings document in a reviewer's output, and tells its format by its shape."""

import re
from collections.abc import Callable
from typing import Any

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.review.formats import own, rdjson, sarif
from pytest_eyeful.text import Embedded, embedded_json, one_line, without_thinking

FORMATS: tuple[Callable[[Any], list[Any] | None], ...] = (sarif.items, own.items, rdjson.items)
"""Tried in order on each JSON value. One gives its items, or None if the value is not its own."""
_BROKEN_DOCUMENT = re.compile(r'"(findings|runs|diagnostics|message)"\s*:')


def only_document(output: str) -> list[Any]:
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
    if value is None or (value == [] and not _stands_alone(found, text)):
        return None
    if isinstance(value, dict):
        value = {name.lower(): field for name, field in value.items()}
    try:
        return next((items for read in FORMATS if (items := read(value)) is not None), None)
    except (AttributeError, TypeError, LookupError, ValueError) as error:
        raise Unreadable(f"its document has an unexpected shape ({error!r})") from None


def _stands_alone(found: Embedded, text: str) -> bool:
    """Prose and code are full of "[]", so it means "no findings" only in a fence or at the end."""
    before, after = text[max(found.start - 20, 0) : found.start], text[found.end :]
    fenced = re.search(r"```\w*\s*\Z", before) and re.match(r"\s*```", after)
    return bool(fenced) or (not before.rpartition("\n")[2].strip() and not after.strip())
