"""JSON of any shape, read by the dotted paths that the user gives as `fields=`."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.review.formats import envelopes, own
from pytest_eyeful.review.formats.documents import only_document
from pytest_eyeful.review.formats.items import FIELDS, Absent, dig, refuse_error
from pytest_eyeful.review.formats.place_fields import leaves
from pytest_eyeful.text import embedded_json, without_thinking

Fields = Mapping[str, str | Sequence[str]]
"""Several paths for `message` are joined. For another field, the first with a value counts."""

_ABSENT = object()


def items(output: str, fields: Fields) -> list[Any]:
    paths = {name: [to] if isinstance(to, str) else list(to) for name, to in fields.items()}
    found = _findings(output, paths.pop("findings", [""]), is_mapped=bool(paths))
    absent = {
        f"{name!r}: {path!r}": name
        for name in paths
        for path in paths[name]
        if all(dig(item, path, _ABSENT) is _ABSENT for item in found)
    }
    return [_renamed(item, paths, absent) if isinstance(item, dict) else item for item in found]


def final_message(output: str, fields: Fields | None) -> str:
    """Return what an agent said last, where `output` is its events, or else `output` itself."""
    if named := (fields or {}).get("findings"):
        (value, _), _ = _last_held(output, [named] if isinstance(named, str) else list(named))
        return value if isinstance(value, str) else output
    if output.lstrip().startswith(("{", "[")):
        stream = envelopes.events(each.value for each in embedded_json(output))
        if result := envelopes.last_result(stream):
            envelopes.refuse_failure(stream)
            return said if isinstance(said := envelopes.answer(result), str) else output
    return output


def _last_held(output: str, paths: list[str]) -> tuple[tuple[Any, str], Any]:
    """Find the last event that has one of `paths`. Return what `_follow` gives, and the event."""
    text = without_thinking(output)
    embedded = list(embedded_json(text))
    values = [each.value for each in embedded]
    envelopes.refuse_failure(stream := envelopes.events(values))
    holders = [*(value for value in values if isinstance(value, list)), *stream]
    held = [(at, holder) for holder in holders for path in paths if (at := _follow(holder, path))]
    if not held:
        raise Unreadable(f"it holds no JSON with `{'` or `'.join(paths)}`")
    if values[-1] is None and not text[embedded[-1].start :].strip().count("\n"):
        raise Unreadable("its last event breaks off")
    return held[-1]


def _findings(output: str, paths: list[str], *, is_mapped: bool) -> list[Any]:
    if not any(paths):
        return only_document(output, [partial(_list_at, "")])
    (value, rest), holder = _last_held(output, paths)
    if isinstance(value, list):
        found = value
    else:  # an agent's final message, or its structured answer
        message = value if isinstance(value, str) else json.dumps(value)
        is_plain = not rest and not is_mapped
        found = only_document(message, None if is_plain else [partial(_list_at, rest)])
    if not found and isinstance(holder, dict):
        refuse_error(holder)
    return found


def _follow(value: Any, path: str) -> tuple[Any, str] | None:
    """Find where `path` ends or enters text, with the part of it that is left."""
    steps = [step for step in path.split(".") if step]
    while steps and not isinstance(value, str):
        step = steps.pop(0)
        is_answer = step == "result" and isinstance(value, dict)
        value = envelopes.answer(value) if is_answer else dig(value, step)
    return (value, ".".join(steps)) if isinstance(value, list | dict | str) else None


def _list_at(path: str, document: Any) -> list[Any] | None:
    if path:
        first, _, rest = path.partition(".")  # a document's own names are in lower case by now
        found = dig(document, f"{first.lower()}.{rest}")
        return found if isinstance(found, list) else None
    return own.items(document) if isinstance(document, dict) else list(document)


def _renamed(
    item: dict[str, Any], paths: Mapping[str, list[str]], absent: Mapping[str, str]
) -> dict[str, Any]:
    """Put `item` under our names. What the mapping does not use stays, as it may hold a place."""
    used = [f"{path}." for each in paths.values() for path in each]
    renamed = {
        name: value
        for name, value in leaves(item).items()
        if not any(path.startswith(f"{name}.") or f"{name}.".startswith(path) for path in used)
    }
    has_more = any(name not in FIELDS for name in renamed)
    for name, each in paths.items():
        values = [value for path in each if (value := dig(item, path)) not in (None, "")]
        if name == "message" and values and all(isinstance(value, str) for value in values):
            renamed[name] = "\n".join(values)
        elif values or name not in absent.values():
            renamed[name] = values[0] if values else None
    return renamed | {"absent_fields": Absent(absent, has_more)}
