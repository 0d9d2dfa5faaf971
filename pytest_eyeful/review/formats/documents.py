"""Finds the one findings document in a reviewer's output, and tells its format by its shape."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.review.formats import envelopes, own, rdjson, sarif
from pytest_eyeful.review.formats.items import WRONG_SHAPE
from pytest_eyeful.text import Embedded, embedded_json, one_line, without_thinking

Format = Callable[[Any], list[Any] | None]

FORMATS: tuple[Format, ...] = (sarif.items, own.items, rdjson.items)
"""Tried in order on each JSON value. One gives its items, or None if the value is not its own."""
_BROKEN_DOCUMENT = re.compile(r'"(findings|runs|diagnostics|message)"\s*:')


def only_document(output: str, formats: Sequence[Format] | None = None) -> list[Any]:
    documents: list[list[Any]] = []
    try:
        for items in _documents(without_thinking(output), formats):
            if items is not None and items not in documents:
                documents.append(items)
    except WRONG_SHAPE as error:
        raise Unreadable(f"its document has an unexpected shape ({error!r})") from None
    if len(documents) > 1:
        raise Unreadable("it holds several findings documents that differ. Print only one")
    if not documents:
        raise Unreadable(
            'it holds no findings document. For none, print {"findings": []}. '
            'For a review in words, pass format="prose"'
        )
    return documents[0]


def _documents(text: str, formats: Sequence[Format] | None) -> Iterator[list[Any] | None]:
    embedded = list(embedded_json(text))
    values = [found.value for found in embedded]
    envelopes.refuse_failure(stream := envelopes.events(values))
    if result := envelopes.last_result(stream):
        answer = envelopes.answer(result)
        yield only_document(answer if isinstance(answer, str) else json.dumps(answer), formats)
        return
    lines = None if formats else rdjson.lines(values)
    for found in embedded:
        if found.value is None and (lines or _BROKEN_DOCUMENT.search(text, found.start, found.end)):
            raise Unreadable(
                f"its JSON breaks off at: {one_line(text[max(found.end - 40, 0) :], 80)}"
            )
        yield _items(found, text, formats or FORMATS)
    yield lines


def _items(found: Embedded, text: str, formats: Sequence[Format]) -> list[Any] | None:
    value = found.value
    if value is None or (value == [] and not _stands_alone(found, text)):
        return None
    if isinstance(value, dict):
        value = {name.lower(): field for name, field in value.items()}
    return next((items for read in formats if (items := read(value)) is not None), None)


def _stands_alone(found: Embedded, text: str) -> bool:
    """Prose and code are full of "[]", so it means "no findings" only in a fence or at the end."""
    before, after = text[max(found.start - 20, 0) : found.start], text[found.end :]
    fenced = re.search(r"```\w*\s*\Z", before) and re.match(r"\s*```", after)
    return bool(fenced) or (not before.rpartition("\n")[2].strip() and not after.strip())
