"""Collects the model calls made on an item's behalf, even from within a user's own judge."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.model import Spend
from pytest_eyeful.store.cache import Cache


@dataclass
class Tab:
    meter: Meter
    calls: dict[str, Spend] = field(default_factory=dict)
    """By cache key, so that a question asked twice counts once."""

    @property
    def spend(self) -> Spend:
        return self.meter.priced(sum(self.calls.values(), Spend()))


_current: ContextVar[Tab] = ContextVar("tab")


@contextlib.contextmanager
def open_tab(meter: Meter) -> Iterator[Tab]:
    token = _current.set(tab := Tab(meter))
    try:
        yield tab
    finally:
        _current.reset(token)


def current_tab() -> Tab:
    """Outside pytest and the command line, calls go to the default cache and have no budget."""
    return _current.get(None) or Tab(Meter(Cache(Path(".eyeful/cache").resolve())))
