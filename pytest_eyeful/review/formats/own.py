"""Our own format: an object with `findings`, or the bare list."""

from typing import Any

from pytest_eyeful.review.formats.items import listed


def items(document: Any) -> list[Any] | None:
    if isinstance(document, dict):
        return listed(document, "findings") if "findings" in document else None
    names = {name.lower() for item in document if isinstance(item, dict) for name in item}
    has_text = "message" in names or {"title", "body"} <= names
    return list(document) if not document or has_text else None
