"""Fails a run that owes a verdict and has none, as a test, so that terminal and JUnit show it."""

from typing import Any

import pytest

NAME = "eyeful_verdict"
HOW_TO_DO_WITHOUT = 'To measure without a verdict, pass -m "not eyeful_gate".'
UNCOMPARED = (
    "A baseline is named, but no gate compared with it, so a worse reviewer would pass. Run the "
    "reviews together with a test that is marked eyeful_gate and takes `decision`. To measure "
    'without a verdict, leave the gates out with -m "not eyeful_gate", or name no baseline '
    "(-o eyeful_baseline= clears the setting)."
)


class _Verdict(pytest.Item):
    reason: str

    def runtest(self) -> None:
        pytest.fail(self.reason, pytrace=False)

    def reportinfo(self) -> tuple[Any, None, str]:
        return self.path, None, self.name


def fail(session: pytest.Session, reason: str) -> None:
    item = _Verdict.from_parent(session, name=NAME, nodeid=NAME)
    item.reason = reason
    session.testscollected += 1
    session.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
