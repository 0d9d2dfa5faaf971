"""Puts items in groups, or in halves."""

import hashlib
from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """Keep the order of the groups, and the order within each."""
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def is_in_dev(name: str) -> bool:
    """Put a name in one of two halves, by nothing but the name."""
    return hashlib.sha256(name.encode(errors="replace")).digest()[0] % 2 == 0
