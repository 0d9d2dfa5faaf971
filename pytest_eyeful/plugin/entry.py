"""The hooks that every pytest run has. Once a marker is seen, they give the process its roles.

With xdist, each worker has the worker's role and the main process has the controller's. Without it,
one process has both.
"""

import functools
import os
import re
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_eyeful.errors import NO_VERDICT, WITHOUT_VERDICT, EyefulError
from pytest_eyeful.plugin import startup, xdist_channel
from pytest_eyeful.plugin.display import Display, News
from pytest_eyeful.plugin.items import (
    error_of,
    escaped,
    fail_for_no_verdict,
    is_gate,
    is_ours,
    show_plainly,
)

if TYPE_CHECKING:
    from pytest_eyeful.engine.plan import Plan
    from pytest_eyeful.engine.settings import Settings
    from pytest_eyeful.engine.worker import Worker
    from pytest_eyeful.plugin.controller import ControllerHooks

ENTRY = pytest.StashKey["Entry"]()
_CACHE_ENTRY = re.compile(r"/[0-9a-f]{16,64}(?=/|$)")


class Entry:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.controller: ControllerHooks | None = None
        self._is_xdist_worker = hasattr(config, "workerinput")
        self._id: str = getattr(config, "workerinput", {}).get("testrunuid") or os.urandom(8).hex()
        self._scheduler: object = None
        self._is_planned = False
        self._display: Display | None = None
        self._step = ""
        self._skipped: list[Path] = []
        """The files that were skipped as a whole, as by importorskip."""
        self._gates: list[pytest.Item] = []

    @functools.cached_property
    def settings(self) -> "Settings":
        startup.collect_garbage_seldom(self.config)  # Only a run of ours needs settings.
        from pytest_eyeful.plugin.settings import settings_of

        return settings_of(self.config)

    @functools.cached_property
    def worker(self) -> "Worker":
        from pytest_eyeful.engine.worker import Worker

        worker = Worker(self.settings, self._id, self._show_step, self._show_spend)
        self.config.add_cleanup(worker.cache.close)
        return worker

    @pytest.hookimpl(tryfirst=True)  # before xdist starts its workers
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        self._display = None if self._is_xdist_worker else Display.of(self.config)
        given = (value for name, value in vars(self.config.option).items() if "eyeful_" in name)
        if any(value not in (None, False) for value in given):
            _ = self.settings  # A mistyped option is refused before anything runs.

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Leave out the folders of any cache of ours, whose tests are the subjects' own."""
        for found in _CACHE_ENTRY.finditer(collection_path.as_posix()):
            if (Path(found.string[: found.start()]).parent / "locks").is_dir():
                return True
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self,
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Note every gate of a file, before node ids on the command line choose among its tests."""
        report = yield
        self._gates += (n for n in report.result if isinstance(n, pytest.Item) and is_gate(n))
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._skipped.append(self.config.rootpath / report.fspath)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        # A controller that collects does so only to find the gates.
        if metafunc.definition.get_closest_marker("eyeful") and not self.controller:
            from pytest_eyeful.plugin.collection import parametrize

            parametrize(metafunc, self.worker)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        if self._is_planned or not any(map(is_ours, items)):
            return (yield)
        from pytest_eyeful.plugin.collection import Planner
        from pytest_eyeful.plugin.worker import WorkerHooks

        self._is_planned = True
        planner = Planner(session, self.worker, items, self._gates)
        yield
        plan = planner.finish(shuffle=self._is_xdist_worker)
        if self.config.option.collectonly:
            items += planner.gates
            return None
        if self._is_xdist_worker:
            ask = xdist_channel.send_plan(self.config, plan, self.settings)
        else:
            ask = self._take_control(plan, planner.gates).ledger.ticket
        self.config.pluginmanager.register(WorkerHooks(self.worker, plan, ask), "eyeful-worker")
        return None

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: object) -> None:
        error = call.excinfo and call.excinfo.value
        is_plain = isinstance(error, EyefulError | pytest.UsageError)
        if is_plain and isinstance(report, pytest.CollectReport):
            report.longrepr = escaped(str(error))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self._show_step("")
        show_plainly(item, report, error_of(item, call))
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: object) -> None:
        on_news = functools.partial(self._display.hear, node) if self._display else None
        xdist_channel.open_to(node, on_news)

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_xdist_make_scheduler(self) -> Generator[None, object, object]:
        self._scheduler = yield
        return self._scheduler

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: object) -> None:
        if plan := xdist_channel.receive_plan(node):
            self._is_planned = True
            (self.controller or self._take_control(plan)).admit(node, self._scheduler)

    @pytest.hookimpl(wrapper=True, trylast=True)  # inside the terminal's, which ends at 100%
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            done = yield
        finally:
            if self._display:
                self._display.close()
        lacking = self._skipped_gate() if self._is_meant_to_review else None
        if self.controller:
            self.controller.gates.run(lacking)
        elif lacking or (self.config.option.eyeful_baseline and self._is_meant_to_review):
            fail_for_no_verdict(session, lacking or NO_VERDICT)
        return done

    def _skipped_gate(self) -> str | None:
        """Say so if a verdict is owed by a file that was never imported far enough to collect."""
        for file in () if "eyeful_gate" in self.config.option.markexpr else self._skipped:
            has_gate = file.is_file() and b"mark.eyeful_gate" in file.read_bytes()
            if has_gate and self.settings.gates_decide and self.settings.is_strict:
                return f"{file.name} was skipped, so its gate gave no verdict. {WITHOUT_VERDICT}"
        return None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Clear --eyeful-out if no review came of this run, so that no old report stands in."""
        option, status = self.config.option, session.exitstatus
        if self.controller or not self._is_meant_to_review or option.eyeful_records:
            return
        broke = status == pytest.ExitCode.INTERRUPTED or (status and not session.testscollected)
        if (
            option.eyeful_out or (broke and self.config.getini("eyeful_out"))
        ) and self.settings.out:
            from pytest_eyeful.store import runs

            runs.discard_reports(self.settings.out)

    @property
    def _is_meant_to_review(self) -> bool:
        option = self.config.option
        return not (self._is_xdist_worker or option.collectonly or option.eyeful_plan)

    def _take_control(
        self, plan: "Plan", gates: list[pytest.Item] | None = None
    ) -> "ControllerHooks":
        startup.load_statistics()
        from pytest_eyeful.plugin.controller import ControllerHooks

        parts = self._session, self.settings, self._id, plan, gates, self._display
        try:
            self.controller = ControllerHooks(*parts)
        except EyefulError as error:
            raise pytest.UsageError(escaped(str(error))) from None
        self.config.pluginmanager.register(self.controller, "eyeful-controller")
        return self.controller

    def _show_step(self, step: str) -> None:
        """Show the current step. Pass "" to clear it."""
        if step != self._step:
            self._step = step
            self._tell(("step", step))

    def _show_spend(self, usd: float | None) -> None:
        self._tell(("spent", None if usd is None else float(usd)))

    def _tell(self, news: News) -> None:
        if self._is_xdist_worker:
            xdist_channel.send_news(self.config, news)
        elif self._display:
            self._display.hear(self, news)
