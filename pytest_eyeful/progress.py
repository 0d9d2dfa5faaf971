"""One line that shows how far long work has come. Only a terminal gets it."""

import contextlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Self, TextIO

from pytest_eyeful.text import escape_controls, one_line

_ERASE = "\r\x1b[K"
_MAKE_ROOM_BELOW = "\x1bD\x1b[A"
_GO_BELOW, _GO_BACK = "\x1b7\x1b[B", "\x1b8"
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"  # wide characters take more columns than we count
_SECONDS_BETWEEN_DRAWS = 0.5
_RECENT = 50
"""The estimate goes by the latest steps, since a resumed run starts with cached ones."""

_open: list["Progress"] = []


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def tell(text: str) -> None:
    """A line on standard error that stays, above any progress line."""
    with _open[-1].hidden() if _open else contextlib.nullcontext():
        print(escape_controls(text), file=sys.stderr, flush=True)


class Spent:
    """What model calls have cost. Any thread may add one."""

    def __init__(self) -> None:
        self._usd, self._is_whole, self._lock = 0.0, True, threading.Lock()

    def add(self, usd: float | None) -> None:
        with self._lock:
            self._usd += usd or 0
            self._is_whole &= usd is not None

    def __str__(self) -> str:
        if not self._usd:
            return "" if self._is_whole else "spend unknown"
        amount = f"${self._usd:,.2f}" if self._usd >= 0.01 else f"${self._usd:.4f}"
        return f"{amount} spent" if self._is_whole else f"over {amount} spent"


class Progress:
    def __init__(self, doing: str = "", total: int = 0, *, below: TextIO | None = None) -> None:
        """`below` is a terminal on which another writer has the cursor, such as pytest."""
        self.note, self.spent = "", Spent()
        self._stream, self._is_below = below or sys.stderr, bool(below)
        self._is_drawn = False
        self._lock, self._ended = threading.RLock(), threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self.begin(doing, total)

    def __enter__(self) -> Self:
        _open.append(self)
        if is_terminal(self._stream):
            self._ticker.start()
        return self

    def __exit__(self, *error: object) -> None:
        _open.remove(self)
        self._ended.set()
        self.erase()

    def begin(self, doing: str, total: int = 0) -> None:
        """Count from nothing again. Without a `total` there is no count and no estimate."""
        self.doing, self.total, self.note = doing, total, ""
        self._marks = deque([(0, time.monotonic())], maxlen=_RECENT)

    @property
    def done(self) -> int:
        return self._marks[-1][0]

    @done.setter
    def done(self, steps: int) -> None:
        self._marks.append((steps, time.monotonic()))

    def show(self, note: str) -> None:
        """Name what is being done just now."""
        self.note = note

    def __str__(self) -> str:
        counted = f"{self.doing} {self.done:,} of {self.total:,}" if self.total else self.doing
        return ", ".join(filter(None, (counted, self._time_left(), str(self.spent), self.note)))

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Lets another writer use the terminal."""
        with self._lock:
            was_drawn = self._is_drawn
            self.erase()
            yield
            if was_drawn:
                self._draw()

    def erase(self) -> None:
        with self._lock:
            if self._is_drawn:
                self._write(f"{_GO_BELOW}{_ERASE}{_GO_BACK}" if self._is_below else _ERASE)
            self._is_drawn = False

    def _time_left(self) -> str:
        steps, since = self._marks[0]
        if not steps < self.done < self.total:
            return ""
        each = (time.monotonic() - since) / (self.done - steps)
        return f"about {duration(each * (self.total - self.done))} left"

    def _tick(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_DRAWS):
            self._draw()

    def _draw(self) -> None:
        with self._lock, contextlib.suppress(OSError):  # the terminal may have been closed
            if self._ended.is_set() or not (text := str(self)):
                self.erase()
                return
            width = os.get_terminal_size(self._stream.fileno()).columns or 80
            line = f"{_ERASE}{_NO_WRAP}{one_line(text, width - 1)}{_WRAP}"
            self._is_drawn = True
            self._write(
                f"{_MAKE_ROOM_BELOW}{_GO_BELOW}{line}{_GO_BACK}" if self._is_below else line
            )

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            print(text, end="", file=self._stream, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
