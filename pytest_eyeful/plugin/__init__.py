"""The plugin's entry point.

Every pytest run loads this, so it and its imports stay light. The engine, `collection`, `worker`
and `controller` load only once a marker is seen.
"""

import pytest

from pytest_eyeful.plugin import fixtures, hookspecs, startup
from pytest_eyeful.plugin.entry import ENTRY, Entry
from pytest_eyeful.plugin.options import pytest_addoption
from pytest_eyeful.plugin.restart import pytest_cmdline_main, pytest_load_initial_conftests

__all__ = ["pytest_addoption", "pytest_cmdline_main", "pytest_load_initial_conftests"]


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)
    pluginmanager.register(fixtures, "eyeful-fixtures")
    pluginmanager.register(startup, "eyeful-startup")


@pytest.hookimpl(trylast=True)  # so that our wrappers enclose those of --lf and the like
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "eyeful(dataset, reviewers, runs=1, quorum=None): "
        "make an item of each subject, reviewer and run",
    )
    config.addinivalue_line(
        "markers",
        "eyeful_gate(*, reviewer, margin, max_rise={}, against=None, dataset=None, "
        "condition=None, severity=None, confidence=None, alpha=0.05): "
        "run after the reviews, to assert on `decision` or, if bare, on `results`",
    )
    config.stash[ENTRY] = Entry(config)
    config.pluginmanager.register(config.stash[ENTRY], "eyeful-entry")
