"""Collects the model calls made for an item, also from a user's own judge and from its threads."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.model import Spend
from pytest_eyeful.store.cache import Cache


@dataclass
class UsageLog:
    meter: Meter
    endpoints: Endpoints = field(default_factory=Endpoints)
    """Judges are given no context, so they find their model here."""
    calls: dict[str, Spend] = field(default_factory=dict)
    """By cache key, so that a question asked twice counts once."""
    read_code: Callable[[str], str | None] = lambda path: None
    """Gives judges a file of the subject that is being scored."""

    @property
    def spend(self) -> Spend:
        return self.meter.priced(sum(list(self.calls.values()), Spend()))


# A process runs one item at a time. A context variable would not reach the item's threads.
_open: list[UsageLog] = []


@contextlib.contextmanager
def track_usage(meter: Meter, endpoints: Endpoints | None = None) -> Iterator[UsageLog]:
    _open.append(UsageLog(meter, endpoints or Endpoints()))
    try:
        yield _open[-1]
    finally:
        _open.pop()


def current_log() -> UsageLog:
    """Outside pytest and the command line, calls go to the default cache and have no budget."""
    return _open[-1] if _open else UsageLog(Meter(Cache(Path(".eyeful/cache").resolve())))
