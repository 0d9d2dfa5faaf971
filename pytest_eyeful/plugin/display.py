"""Keeps the progress line below pytest's own output, in the process that has the terminal."""

import contextlib
import os
import sys
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_eyeful.progress import Progress

News = tuple[str, str | float | None]
"""("step", what a process is doing, or "" once that is done), or ("spent", a call's dollars)."""


class Display:
    """It loads and draws nothing until there is work of ours."""

    def __init__(self, terminal: pytest.TerminalReporter) -> None:
        self._terminal = terminal
        self._stack = contextlib.ExitStack()
        # While a test runs, pytest points standard output at a file.
        self._stream = os.fdopen(os.dup(sys.stdout.fileno()), "w", errors="replace")
        self._stack.enter_context(self._stream)
        self._line: Progress | None = None
        self._steps: dict[object, str] = {}
        self._lock = threading.Lock()

    @classmethod
    def of(cls, config: pytest.Config) -> "Display | None":
        """None for a log, and where tests or logging write to the terminal as they please."""
        terminal = config.pluginmanager.get_plugin("terminalreporter")
        option = vars(config.option)
        is_captured = option.get("capture") in ("fd", "sys") and not option.get("usepdb")
        if not (terminal and sys.stdout.isatty() and is_captured):
            return None
        if option.get("setupshow") or option.get("setuponly") or option.get("setupplan"):
            return None
        if "log_cli_level" in option and (option["log_cli_level"] or config.getini("log_cli")):
            return None
        config.pluginmanager.register(display := cls(terminal), "eyeful-display")
        config.add_cleanup(display.close)
        return display

    def hear(self, sender: object, news: News) -> None:
        """xdist calls this from a thread for each worker."""
        with self._lock:
            if not (line := self._opened()):
                return
            match news:
                case ("step", str(step)):
                    self._steps.pop(sender, None)
                    self._steps |= {sender: step} if step else {}
                    line.show(next(reversed(self._steps.values()), ""))
                    if not str(line):
                        line.erase()
                case ("spent", float() | None as usd):
                    line.spent.add(usd)

    def begin(self, doing: str, total: int) -> None:
        with self._lock:
            if total and (line := self._opened()):
                line.begin(doing, total)

    def advance(self) -> None:
        if self._line:
            self._line.done = min(self._line.done + 1, self._line.total)

    def close(self) -> None:
        with self._lock:
            self._stack.close()
            self._line = None

    def _opened(self) -> "Progress | None":
        from pytest_eyeful.progress import Progress

        if not self._line and not self._stream.closed:
            self._line = self._stack.enter_context(Progress(below=self._stream))
        return self._line

    def _while_pytest_writes(self) -> Generator[None, object, object]:
        with self._line.hidden() if self._line else contextlib.nullcontext():
            result = yield
            self._terminal.flush()
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logstart(self) -> Generator[None, object, object]:
        return (yield from self._while_pytest_writes())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self) -> Generator[None, object, object]:
        return (yield from self._while_pytest_writes())

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodedown(self, node: object) -> None:
        """xdist is about to tell of a crash, if there was one."""
        if self._line:
            self.hear(node, ("step", ""))
            self._line.erase()

    @pytest.hookimpl(tryfirst=True)
    def pytest_enter_pdb(self) -> None:
        self.close()
