"""One pytest run. Its hooks return at once, and load nothing, until a marker is seen."""

import functools
import gc
import os
import re
import signal
import threading
from collections.abc import Generator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_eyeful.errors import EyefulError, Halt, Mislabelled
from pytest_eyeful.plugin import link, verdict
from pytest_eyeful.plugin.display import Display, News
from pytest_eyeful.plugin.items import RESCORED, case_of, is_gate

if TYPE_CHECKING:
    from pytest_eyeful.model import Trial
    from pytest_eyeful.plugin.controller import Controller
    from pytest_eyeful.plugin.earlier import EarlierReviews
    from pytest_eyeful.plugin.scoring import Standard
    from pytest_eyeful.plugin.settings import Settings
    from pytest_eyeful.plugin.stored import Earlier
    from pytest_eyeful.plugin.worker import Worker

RUN = pytest.StashKey["Run"]()
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_CACHE_ENTRY = re.compile(r"/[0-9a-f]{16,64}(?=/|$)")


def _escape_controls(text: str) -> str:
    from pytest_eyeful.text import (
        escape_controls,  # its patterns are a third of what we cost other runs
    )

    return escape_controls(text)


def _restore_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _escape_reason(report: pytest.TestReport) -> None:
    """A skip or an xfail may quote a reviewer. pytest wraps it, so any word can start a line."""

    def escaped(reason: str) -> str:
        return re.sub(r"(?<!\w):(?=:)", ": ", _escape_controls(reason))

    if hasattr(report, "wasxfail"):
        report.wasxfail = escaped(report.wasxfail)
    elif isinstance(report.longrepr, tuple):
        path, line, reason = report.longrepr
        report.longrepr = path, line, escaped(reason)


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.controller: Controller | None = None
        self._in_worker = hasattr(config, "workerinput")
        self.id: str = getattr(config, "workerinput", {}).get("testrunuid") or os.urandom(8).hex()
        self._scheduler: object = None
        self._planning = False
        self._display: Display | None = None
        self._step = ""

    @functools.cached_property
    def settings(self) -> "Settings":
        from pytest_eyeful.plugin.settings import Settings

        return Settings.read(self.config)

    @functools.cached_property
    def worker(self) -> "Worker":
        """Whichever process runs the reviews: without xdist, this one."""
        from pytest_eyeful.plugin.worker import Worker

        return Worker(self.config, self.settings, self.id, self._show_step, self._show_spend)

    @functools.cached_property
    def earlier(self) -> "EarlierReviews":
        from pytest_eyeful.plugin.earlier import EarlierReviews

        return EarlierReviews(self.worker, self._outdated)

    def _outdated(self, trial: "Trial", standard: "Standard") -> "Earlier":
        import msgspec

        from pytest_eyeful.plugin.stored import Earlier

        if self.controller:
            return self.controller.outdated(trial, standard)
        answer = link.ask(self.config, "outdated", (trial, standard))
        return msgspec.json.decode(answer, type=Earlier) if answer else Earlier(trial)

    def _show_step(self, step: str) -> None:
        """An empty one ends the last."""
        if step != self._step:
            self._step = step
            self._tell(("step", step))

    def _show_spend(self, usd: float | None) -> None:
        self._tell(("spent", None if usd is None else float(usd)))

    def _tell(self, news: News) -> None:
        if self._in_worker:
            link.send_news(self.config, news)
        elif self._display:
            self._display.hear(self, news)

    # Collection

    @pytest.hookimpl(tryfirst=True)  # before xdist starts its workers
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        self._display = None if self._in_worker else Display.of(self.config)
        given = (value for name, value in vars(self.config.option).items() if "eyeful_" in name)
        if any(value not in (None, False) for value in given):
            _ = self.settings  # a mistyped option is refused before anything runs

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Leave out the folders of any cache of ours, whose tests are the subjects' own."""
        for found in _CACHE_ENTRY.finditer(collection_path.as_posix()):
            cache = Path(found.string[: found.start()]).parent
            if (cache / "locks").is_dir():
                return True
        return None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        # A controller that collects does so only to find the gates.
        if metafunc.definition.get_closest_marker("eyeful") and not self.controller:
            from pytest_eyeful.plugin.collection import parametrize

            parametrize(metafunc, self.worker)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        if self.controller:
            # The workers have selected these gates already. If syrupy saw them here, it
            # would take them for all that was collected.
            gates, items[:] = items[:], []
            yield
            items += gates
            return None
        ours = (item.get_closest_marker("eyeful") or is_gate(item) for item in items)
        if self._planning or not any(ours):
            return (yield)
        from pytest_eyeful.plugin.planning import Planner

        self._planning = True
        planner = Planner(session, self.worker, items)
        yield
        plan = planner.finish(shuffle=self._in_worker)
        if self.config.option.collectonly:
            items += planner.gates
        elif self._in_worker:
            link.send_plan(self.config, plan)
        else:
            self._take_control(plan, planner.gates)
        return None

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: object) -> None:
        if isinstance(report, pytest.CollectReport) and call.excinfo:
            error = call.excinfo.value
            if isinstance(error, EyefulError | pytest.UsageError):
                report.longrepr = _escape_controls(str(error))

    # Running an item

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self.controller and is_gate(item):
            self.controller.gates.before(item)
        elif (case := case_of(item)) and not self._is_needed(case.trial):
            pytest.skip("Not needed: the gates have decided.")

    def _is_needed(self, trial: "Trial") -> bool:
        if self.controller:
            return not self.controller.pacer.is_unneeded(trial)
        if not self._in_worker or trial.series not in self.worker.gated:
            return True
        return bool(link.ask(self.config, "needed", trial))

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        if (case := case_of(pyfuncitem)) and not self.settings.records:
            with self.earlier.after_the_review(pyfuncitem, case), self.worker.watching(pyfuncitem):
                return (yield)
        return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)  # inside the hook that applies xfail markers
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        with (
            self.controller.gates.enforcing(item)
            if self.controller and is_gate(item)
            else nullcontext()
        ):
            yield

    @pytest.hookimpl(specname="pytest_pyfunc_call", tryfirst=True)
    def pytest_pyfunc_call_on_records(self, pyfuncitem: pytest.Function) -> bool | None:
        if (case := case_of(pyfuncitem)) and self.settings.records:
            self.earlier.in_place_of_the_review(pyfuncitem, case)
            return True
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Under --eyeful-records an item reviews nothing, so it does not count as a pass."""
        is_ours = self.config.option.eyeful_records and hasattr(report, RESCORED)
        if is_ours and report.passed and report.when == "call":
            return "checked", ".", "CHECKED"
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self._show_step("")
        error = call.excinfo and call.excinfo.value
        if isinstance(error, OSError) and item.get_closest_marker("eyeful"):
            from pytest_eyeful.store.files import explained

            error = explained(error)
        if isinstance(error, Mislabelled) and self.settings.records:
            error = Halt(str(error))  # or the gates would go by scores that lack the labels
        elif error and call.when == "setup" and (case := case_of(item)) and self.settings.records:
            self.earlier.leave_as_stored(item, case, report, error)
            error = None
        if isinstance(error, EyefulError) and report.failed:
            report.longrepr = _escape_controls(str(error))
        if report.skipped and (item.get_closest_marker("eyeful") or is_gate(item)):
            _escape_reason(report)
        if isinstance(error, Halt):
            item.session.shouldstop = _escape_controls(str(error).partition("\n")[0])
        if call.when == "call" or (call.when == "setup" and not report.passed):
            if self.controller and is_gate(item):
                self.controller.gates.after(item, report, error)
            elif item.get_closest_marker("eyeful"):
                self.worker.attach_record(item, report, error)
                self.earlier.attach(item, report)
        return report

    # The controller

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: object) -> None:
        link.open_to(node)
        if self._display:
            link.listen_to(node, functools.partial(self._display.hear, node))

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_xdist_make_scheduler(self) -> Generator[None, object, object]:
        self._scheduler = yield
        return self._scheduler

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: object) -> None:
        if plan := link.receive_plan(node):
            controller = self.controller or self._take_control(plan)
            controller.admit(node, self._scheduler)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        if self.controller:
            self.controller.pacer.leave(node)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.controller:
            self.controller.gates.count_in(self._session)
            self.controller.receive(report)
            if self._display and report.when == "teardown" and "eyeful" in report.keywords:
                self._display.advance()

    @pytest.hookimpl(wrapper=True, trylast=True)  # inside the terminal's, which ends at 100%
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            done = yield
        finally:
            if self._display:
                self._display.close()
        if self.controller:
            self.controller.gates.run(session)
        elif self._owes_a_verdict() and session.testscollected:
            verdict.fail(session, verdict.UNCOMPARED)
        return done

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.controller:
            self.controller.finish(session)
        elif self._left_old_reports(session) and self.settings.out:
            from pytest_eyeful.store import runs

            runs.discard_reports(self.settings.out)

    def _owes_a_verdict(self) -> bool:
        option = self.config.option
        is_dry = option.collectonly or option.eyeful_plan
        return bool(option.eyeful_baseline) and not (self._in_worker or is_dry)

    def _left_old_reports(self, session: pytest.Session) -> bool:
        """Whether this run was meant to fill --eyeful-out, although no review came of it."""
        option = self.config.option
        if self._in_worker or option.collectonly or option.eyeful_plan or option.eyeful_records:
            return False
        broke = session.exitstatus != pytest.ExitCode.OK and not session.testscollected
        broke = broke or session.exitstatus == pytest.ExitCode.INTERRUPTED
        return bool(option.eyeful_out or (broke and self.config.getini("eyeful_out")))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.controller and self.controller.epilogue:
            terminalreporter.section("eyeful")
            terminalreporter.line("\n\n".join(self.controller.epilogue))

    def _take_control(self, plan: str, gates: list[pytest.Item] | None = None) -> "Controller":
        from pytest_eyeful.plugin.controller import Controller

        try:
            self.controller = Controller(self.config, self.settings, self.id, plan, gates)
        except EyefulError as error:
            raise pytest.UsageError(_escape_controls(str(error))) from None
        self._stop_cleanly_on_sigterm()
        self._collect_garbage_less_often()
        if self._display:
            self._display.begin(*self.controller.work)
        return self.controller

    def _collect_garbage_less_often(self) -> None:
        """Items and records live to the end of the run, so most searches for garbage find none."""
        usual = gc.get_threshold()
        if 0 < usual[0] < _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            self.config.add_cleanup(functools.partial(gc.set_threshold, *usual))

    def _stop_cleanly_on_sigterm(self) -> None:
        """CI services cancel a job with SIGTERM, which would end pytest without any report."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            self.config.add_cleanup(_restore_sigterm)
