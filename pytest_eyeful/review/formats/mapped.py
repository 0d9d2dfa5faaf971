"""JSON of any shape, read by the dotted paths that the user gives as `fields=`."""

from collections.abc import Mapping
from typing import Any

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.review.formats.documents import only_document
from pytest_eyeful.review.formats.items import FIELDS, dig
from pytest_eyeful.text import embedded_json


def items(output: str, fields: Mapping[str, str]) -> list[Any]:
    """Items at the dotted paths of `fields`. Of a stream of events, the last to have them."""
    values = (dig(each.value, fields.get("findings", "")) for each in embedded_json(output))
    held = [value for value in values if isinstance(value, list | str | dict)]
    if not held:
        raise Unreadable(f"it holds no JSON with `{fields.get('findings', '')}`")
    if isinstance(held[-1], str):  # an agent's final message
        inner = {name: path for name, path in fields.items() if name != "findings"}
        return items(held[-1], inner) if inner else only_document(held[-1])
    if isinstance(held[-1], dict):
        raise Unreadable(f"`{fields.get('findings', '')}` must be a list")
    return [{name: dig(item, fields.get(name, name)) for name in FIELDS} for item in held[-1]]
