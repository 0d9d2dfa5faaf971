"""Reads a test framework's log."""

from pytest_eyeful.testruns.runners import RUNNERS


def statuses(framework, log):
    return {test.name: test.result for test in RUNNERS[framework].read(log)}
