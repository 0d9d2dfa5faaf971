"""Tells our test items apart, and shows their errors. Every pytest run loads this."""

import contextlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from pytest_eyeful.errors import EyefulError, Halt, NotGated

if TYPE_CHECKING:
    from pytest_eyeful.engine.worker import Case

CASE = "_eyeful_case"
"""The fixture that the `eyeful` marker parametrizes."""
RECEIPT = "eyeful_receipt"
"""The attribute of a report that holds its item's receipt, as JSON. Richer data can abort xdist."""


def case_of(item: pytest.Item) -> "Case | None":
    case: Case | None = item.callspec.params.get(CASE) if hasattr(item, "callspec") else None
    return case


def is_gate(item: pytest.Item) -> bool:
    return item.get_closest_marker("eyeful_gate") is not None


def is_ours(item: pytest.Item) -> bool:
    return item.get_closest_marker("eyeful") is not None or is_gate(item)


@contextlib.contextmanager
def skipping() -> Iterator[None]:
    """Skip a gate that has nothing to decide."""
    try:
        yield
    except NotGated as reason:
        pytest.skip(str(reason))


def escaped(text: str) -> str:
    from pytest_eyeful.text import escape_controls  # It would be a third of what we cost a run.

    return escape_controls(text)


def error_of(item: pytest.Item, call: pytest.CallInfo[Any]) -> BaseException | None:
    error = call.excinfo and call.excinfo.value
    if isinstance(error, OSError) and item.get_closest_marker("eyeful"):
        from pytest_eyeful.store.files import explained

        return explained(error)
    return error


def show_plainly(item: pytest.Item, report: pytest.TestReport, error: BaseException | None) -> None:
    """Show our errors with no traceback, and any words of a reviewer's as inert text."""

    def inert(reason: str) -> str:  # pytest wraps a reason, so any word can start a line.
        return re.sub(r"(?<!\w):(?=:)", ": ", escaped(reason))

    if isinstance(error, Halt):
        item.session.shouldstop = escaped(str(error).partition("\n")[0])
    if isinstance(error, EyefulError) and report.failed:
        report.longrepr = escaped(str(error))
    elif report.skipped and is_ours(item):
        if hasattr(report, "wasxfail"):
            report.wasxfail = inert(report.wasxfail)
        elif isinstance(report.longrepr, tuple):
            path, line, reason = report.longrepr
            report.longrepr = path, line, inert(reason)


class _Verdict(pytest.Item):
    reason: str

    def runtest(self) -> None:
        pytest.fail(self.reason, pytrace=False)

    def reportinfo(self) -> tuple[Any, None, str]:
        return self.path, None, self.name


def fail_for_no_verdict(session: pytest.Session, reason: str) -> str:
    """Fail as a test, so that the terminal and JUnit show it. Return that test's name."""
    item = _Verdict.from_parent(session, name="eyeful_verdict", nodeid="eyeful_verdict")
    item.reason = reason
    session.testscollected += 1
    session.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
    return item.name
