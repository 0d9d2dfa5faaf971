"""A table of plain text, which each format escapes and lays out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from pytest_eyeful.figures.measures import Result


class Tradeoff(NamedTuple):
    """Recall against cost, for choosing among models and prompts."""

    points: list[tuple[Result, str, float]]
    """Each result with its models and the cost of one review, cheapest first."""
    style: str
    """It writes dollars, or tokens where a price is unknown."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    minor: bool = False
    """Whether the terminal leaves it out."""
    chart: Tradeoff | None = None
    """What the page draws above it."""

    @classmethod
    def of(cls, title: str, rows: Iterable[Mapping[str, str]], *notes: str) -> Self:
        """Take the header from rows that name their cells."""
        rows = list(rows)
        header = list(rows[0]) if rows else []
        return cls(title, header, [list(row.values()) for row in rows], notes)
