"""Our own format: an object with `findings`, or the bare list."""

from typing import Any

from pytest_eyeful.review.formats.items import listed


def items(document: Any) -> list[Any] | None:
    if isinstance(document, dict):
        return listed(document, "findings") if "findings" in document else None
    names = (name.lower() for item in document if isinstance(item, dict) for name in item)
    return list(document) if not document or "message" in names else None
