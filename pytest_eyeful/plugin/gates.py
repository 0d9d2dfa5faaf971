"""Runs the gates as real tests, on the controller, once the reviews are in."""

import contextlib
import re
import traceback
from collections.abc import Generator

import pytest

from pytest_eyeful.engine.gates import Gatekeeper, Inquiry
from pytest_eyeful.engine.ledger import Ledger
from pytest_eyeful.engine.plan import Gate
from pytest_eyeful.plugin.collection import gate_of
from pytest_eyeful.plugin.items import fail_for_no_verdict, is_gate, skipping

INQUIRY = pytest.StashKey[Inquiry]()


class GateHooks:
    def __init__(
        self, session: pytest.Session, ledger: Ledger, items: list[pytest.Item] | None
    ) -> None:
        """Take the gates' `items`, or None under xdist, whose controller has collected nothing."""
        self._session, self._plan, self._items = session, ledger.plan, items
        self.keeper = Gatekeeper(ledger)
        self.have_run = self._are_counted = False

    def run(self, lacking: str | None) -> None:
        """Run the gates. `lacking` says why a verdict is lacking, if that is known already."""
        session = self._session
        self._count_in()
        total, items = session.testscollected, self._collect() if self._plan.gates else []
        session.testscollected = total
        for item, following in zip(items, [*items[1:], None], strict=False):
            session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if reason := lacking or self.keeper.lacking_verdict():
            name = fail_for_no_verdict(session, reason)
            self.keeper.close(Inquiry(Gate(name, name)), "failed", reason)
        self.have_run = True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Hide the gates, which the workers have selected already, from other plugins.

        If syrupy saw them here, it would take them for all that was collected.
        """
        gates, items[:] = items[:], []
        yield
        items += gates

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self) -> None:
        self._count_in()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        with skipping():
            if is_gate(item):
                item.stash[INQUIRY] = Inquiry(gate_of(item))
                self.keeper.require_deciding()
            yield

    @pytest.hookimpl(wrapper=True, trylast=True)  # inside the hook that applies xfail markers
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """Fail a deciding gate whose decision is not "not worse", whatever its body does."""
        if not (inquiry := item.stash.get(INQUIRY, None)):
            return (yield)
        with skipping():
            self.keeper.examine(inquiry)
            if inquiry.decision is None or inquiry.decision.not_worse:
                return (yield)
        with contextlib.suppress(pytest.skip.Exception, pytest.xfail.Exception):
            yield
        raise AssertionError

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Put the comparisons' own words into the report that terminal and JUnit both show."""
        report = yield
        has_ended = call.when == "call" or (call.when == "setup" and not report.passed)
        if has_ended and (inquiry := item.stash.get(INQUIRY, None)):
            error = call.excinfo and call.excinfo.value
            is_explained = isinstance(error, AssertionError) and inquiry.is_red
            outcome = self.keeper.close(
                inquiry,
                report.outcome,
                _said_by(error) if error and not is_explained else "",
                is_advisory=hasattr(report, "wasxfail") and bool(item.get_closest_marker("xfail")),
            )
            if report.failed and is_explained:
                report.longrepr = outcome.message
            elif report.passed and outcome.message:
                item.user_properties.append(("eyeful", outcome.message))
        return report

    def _count_in(self) -> None:
        """Add the gates to pytest's total, unless a -k matched nothing: that is no success."""
        session, plan = self._session, self._plan
        is_empty = not session.testscollected and not plan.batch.size and plan.collected
        if not self._are_counted and not is_empty:
            session.testscollected += len(plan.gates)
        self._are_counted = True

    def _collect(self) -> list[pytest.Item]:
        session, config = self._session, self._session.config
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(config.option, "verbose", -1)  # no second "collected" line
            if self._items is None:
                paths = [f"{config.rootpath}/{gate.id}" for gate in self._plan.gates]
                return list(session.perform_collect(paths, genitems=True))
            session.items = [*session.items, *self._items]
            config.hook.pytest_collection_finish(session=session)
            return self._items


def _said_by(error: BaseException) -> str:
    """Quote an error. A bare assert gives its line and its values, less pytest's long reprs."""
    if not isinstance(error, AssertionError):
        return str(error) or type(error).__name__
    values = re.sub(r"\n \+ +(where|and) .*", "", str(error))
    source = traceback.extract_tb(error.__traceback__)[-1].line or ""
    if values.startswith("assert ") and source.startswith("assert "):
        shortened = re.sub(r"(?<=\d\.\d{4})\d{8,}", "…", values.removeprefix("assert "))
        return f"{source}\nThat came to: {shortened}"
    return values or source or type(error).__name__
