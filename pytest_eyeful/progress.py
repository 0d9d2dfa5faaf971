"""One line that shows how far long work has come."""

import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Self

from pytest_eyeful.text import escape_controls, one_line

_ERASE = "\r\x1b[K"


class Progress:
    """Redrawn every second on a terminal. A log gets a line each minute, and none for less."""

    def __init__(
        self, doing: str, total: int, spend: Callable[[], float | None] = lambda: None
    ) -> None:
        self.doing, self.total, self.done, self.note = doing, total, 0, ""
        self._spend = spend
        self._started = time.monotonic()
        self._is_terminal = sys.stderr.isatty()
        self._ended = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        self._ticker.join()
        self._write(_ERASE if self._is_terminal else "")

    def __str__(self) -> str:
        parts = [f"{self.doing} {self.done:,} of {self.total:,}", self.note]
        if self.done:
            each = (time.monotonic() - self._started) / self.done
            parts.append(f"about {duration(each * (self.total - self.done))} left")
        if usd := self._spend():
            parts.append(f"${usd:,.2f} spent")
        return ", ".join(filter(None, parts))

    def say(self, text: str) -> None:
        """A line that stays."""
        self._write(f"{_ERASE if self._is_terminal else ''}{escape_controls(text)}\n")

    def _tick(self) -> None:
        while not self._ended.wait(1 if self._is_terminal else 60):
            if self._is_terminal:
                width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                self._write(_ERASE + one_line(str(self), width - 1))
            else:
                self.say(str(self))

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
