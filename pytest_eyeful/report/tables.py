"""A table of plain text, which each format escapes and lays out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    minor: bool = False
    """Whether the terminal leaves it out."""
    chart: object = None
    """What the page draws above it."""

    @classmethod
    def of(cls, title: str, rows: Iterable[Mapping[str, str]], *notes: str, **more: Any) -> Self:
        """Take the header from rows that name their cells."""
        rows = list(rows)
        header = list(rows[0]) if rows else []
        return cls(title, header, [list(row.values()) for row in rows], notes, **more)
