"""The hooks of pytest's main process: it receives records, runs the gates and writes reports."""

import contextlib
import signal
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_eyeful.engine import outlook, output
from pytest_eyeful.engine.ledger import Ledger
from pytest_eyeful.engine.messages import Receipt
from pytest_eyeful.engine.plan import Plan
from pytest_eyeful.engine.schedule import Pacer
from pytest_eyeful.engine.settings import Settings
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm import replay
from pytest_eyeful.model import Trial
from pytest_eyeful.plugin import xdist_channel
from pytest_eyeful.plugin.display import Display
from pytest_eyeful.plugin.gates import GateHooks
from pytest_eyeful.plugin.items import RECEIPT
from pytest_eyeful.repo.source import source_of
from pytest_eyeful.report import terminal
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store import runs
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.text import escape_controls

_USUAL_WORKERS = 8


class ControllerHooks:
    def __init__(
        self,
        session: pytest.Session,
        settings: Settings,
        run_id: str,
        plan: Plan,
        gates: list[pytest.Item] | None,
        display: Display | None,
    ) -> None:
        self._session, self._config, self._display = session, session.config, display
        self._settings, self._plan = settings, plan
        self._cache = Cache(settings.cache)
        self._config.add_cleanup(self._cache.close)
        has_work = (plan.trials or settings.shard) and settings.mode != "plan"
        # The ledger may read .eyeful/latest, so it comes before that moves.
        self.ledger = Ledger(settings, plan, run_id, source_of(settings.root) if has_work else None)
        if settings.fresh and has_work:
            self.ledger.fresh_draw = replay.open_draw(self._cache, plan.batch, run_id)
        self._folder = runs.start(settings.home, settings.out) if has_work else None
        if settings.out and not has_work and settings.mode != "plan":
            runs.discard_reports(settings.out)
        self.gates = GateHooks(session, self.ledger, gates)
        self._config.pluginmanager.register(self.gates, "eyeful-gates")
        self._pacer, self._lock = Pacer(self.ledger.schedules), threading.Lock()
        self._queue: list[int] = []
        """The items that xdist has yet to deal out, where their order matters."""
        self._epilogue = [f"Skipped: {escape_controls(reason)}" for reason in plan.unavailable]
        _report_on_sigterm(self._config)
        if display and settings.mode == "rescore":
            display.begin("checking", len(plan.rescorers(settings)))
        elif display:
            display.begin("planning" if settings.mode == "plan" else "reviewing", len(plan.trials))

    def admit(self, node: object, scheduler: Any) -> None:
        """Answer an xdist worker's questions from now on."""
        from xdist.scheduler import LoadScheduling

        if self.ledger.schedules and type(scheduler) is LoadScheduling:
            scheduler.maxschedchunk = 1  # It would deal each worker a long stretch of the order.
            self._queue = scheduler.pending
        else:
            self._pacer.may_wait = False

        def on_question(trial: Trial) -> None:
            with self._pacing():
                self._pacer.ask(node, trial)

        with self._pacing():
            self._pacer.join(node)
        xdist_channel.listen(node, on_question)

    @contextlib.contextmanager
    def _pacing(self) -> Generator[None]:
        """Change what is known, and then answer the workers that were waiting for it."""
        with self._lock:
            yield
            for node, trial in self._pacer.release().items():
                xdist_channel.answer(node, self.ledger.ticket(trial))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        with self._pacing():
            if trial := self._pacer.leave(node):
                self.ledger.finish(trial)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if str(report.when) == "???":  # A worker died, and xdist has put its next item last.
            self._queue.sort()
        if self._display and report.when == "teardown" and "eyeful" in report.keywords:
            self._display.advance()
        if not (sent := getattr(report, RECEIPT, None)):
            return
        setattr(report, RECEIPT, None)  # Reports live to the end of the run.
        with self._pacing():
            record = self.ledger.add(msgspec.json.decode(sent, type=Receipt))
            if record and str(report.outcome) != "rerun":  # pytest-rerunfailures sends another.
                self._pacer.finish(record.trial)
                self.ledger.finish(record.trial)
        # The file is written whole at the end, which fails the run if the disk is still full.
        with contextlib.suppress(EyefulError):
            if record and self._folder:
                record_files.append(self._folder / record_files.FILE_NAME, record)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Count no pass for an item that reviews nothing."""
        is_check = self._settings.mode == "rescore" and hasattr(report, RECEIPT)
        return ("checked", ".", "CHECKED") if is_check and report.passed else None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        settings, plan = self._settings, self._plan
        is_red = not self.gates.have_run and bool(plan.gates or settings.baseline)
        if settings.mode == "plan":
            workers = getattr(self._config.option, "numprocesses", None)
            self._epilogue += outlook.in_words(self.ledger, workers or _USUAL_WORKERS)
        is_empty = session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        if is_empty and settings.shard and plan.batch.size:  # The other shards have the subjects.
            session.exitstatus = pytest.ExitCode.OK
        try:
            is_red |= bool(self._folder and not self._report(self._folder))
        except EyefulError as error:
            self._epilogue.append(escape_controls(str(error)))
            is_red = True
        if is_red and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._epilogue:
            terminalreporter.section("eyeful")
            terminalreporter.line("\n\n".join(self._epilogue))

    def _report(self, folder: Path) -> bool:
        """Write the reports, and tell whether every reviewer could be measured."""
        settings, cause = self._settings, self._session.shouldstop or self._session.shouldfail
        stopped = f"The run was stopped{f': {cause}'.rstrip('.') if cause else ''}."
        outcomes = list(self.gates.keeper.outcomes.values())
        early = None if self.gates.have_run else stopped
        summary = output.summary_of(self.ledger, outcomes, early, self._cache)
        self._epilogue.append(terminal.render(summary))
        if self.gates.have_run:
            replay.close_draw(self._cache, self._plan.batch)
        readers = [gate.name for gate in self._plan.gates if gate.reads_all]
        if summary.decisions and readers and not settings.full:
            note = f"No review was left out, since the gate {readers[0]} may read any."
            self._epilogue.append("\n".join(terminal.wrap(note)))
        output.write(folder, self.ledger, summary, self._cache)
        shown = folder if settings.out else settings.home / runs.LATEST
        shown = shown.relative_to(settings.start) if shown.is_relative_to(settings.start) else shown
        self._epilogue.append(f"Reports: {shown}/report.html, .md and .json")
        self._config.hook.pytest_eyeful_report(
            config=self._config, report=msgspec.to_builtins(summary), folder=folder
        )
        return bool(settings.shard or not summary.unmeasured_reviewers)


def _report_on_sigterm(config: pytest.Config) -> None:
    """CI services cancel a job with SIGTERM, which would end pytest without any report."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        config.add_cleanup(_restore_sigterm)


def _restore_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
