"""One run's spend, kept where all its workers see it, with money set aside for calls under way."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec import Struct

from pytest_eyeful.errors import Halt
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import digest

_POLL_SECONDS = 0.05


class _Spending(Struct):
    spent: float = 0
    unpriced: str | None = None
    """A model whose call had no price or no token counts."""
    dearest: float = 0
    """What the dearest call so far has cost."""
    set_aside: dict[str, float] = {}
    """The dollars for each call under way, by the name of a lock that its process holds."""


@dataclass(frozen=True)
class Budget:
    cache: Cache
    run_id: str
    dollars: float

    @contextlib.contextmanager
    def setting_aside(self, most: float, wait: Callable[[float], None]) -> Iterator[None]:
        """Start a call once money would be left even if those under way cost their most.

        So only the last call of a run can go over. `wait` gets the seconds until the next look.
        """
        with contextlib.ExitStack() as held:
            while not (name := self._take(most, held)):
                wait(_POLL_SECONDS)
            try:
                yield
            finally:
                with self._ledger() as ledger:
                    del ledger.set_aside[name]

    def add(self, model: str, usd: float | None) -> None:
        with self._ledger() as ledger:
            if usd is None:
                ledger.unpriced = model
            else:
                ledger.spent, ledger.dearest = ledger.spent + usd, max(ledger.dearest, usd)

    def _take(self, most: float, held: contextlib.ExitStack) -> str | None:
        """Set money aside, and name its lock, unless the call has to wait."""
        with self._ledger() as ledger:
            if ledger.unpriced is not None:
                raise Halt(
                    f"--eyeful-budget cannot hold, since {ledger.unpriced} answered with no token "
                    "counts, or has no price in the eyeful_prices setting."
                )
            if ledger.spent >= self.dollars:
                raise Halt(
                    f"The budget of ${self.dollars:g} is spent (${ledger.spent:.4g}). "
                    "Run again to resume: finished reviews are cached."
                )
            if ledger.spent + sum(ledger.set_aside.values()) >= self.dollars:
                self._settle_for_killed_workers(ledger)
                return None
            names = (digest(self.run_id, number) for number in itertools.count())
            name = next(each for each in names if each not in ledger.set_aside)
            held.enter_context(self.cache.lock("spend", name))
            ledger.set_aside[name] = max(most, ledger.dearest)
            return name

    def _settle_for_killed_workers(self, ledger: _Spending) -> None:
        """Count each call whose process has died like the dearest, since it was probably billed."""
        for name in list(ledger.set_aside):
            with contextlib.suppress(BlockingIOError), self.cache.lock("spend", name, wait=False):
                ledger.spent += min(ledger.set_aside.pop(name), ledger.dearest)

    @contextlib.contextmanager
    def _ledger(self) -> Iterator[_Spending]:
        with self.cache.lock("spend", self.run_id):
            ledger = self.cache.get("spend", self.run_id, _Spending) or _Spending()
            before = repr(ledger)
            yield ledger
            if repr(ledger) != before:
                self.cache.put("spend", self.run_id, ledger)
