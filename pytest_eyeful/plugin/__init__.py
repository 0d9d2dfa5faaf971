"""The plugin's entry point.

Every pytest run loads this, so it and its imports stay light: `collection`, `recording` and
`controller` load only once a marker is seen.
"""

import pytest

from pytest_eyeful.plugin import hookspecs
from pytest_eyeful.plugin.fixtures import (
    _eyeful_case,
    _eyeful_context,
    baseline,
    decision,
    judge,
    results,
    reviewer,
    sandbox,
    scorer,
    subject,
    verifier,
)
from pytest_eyeful.plugin.options import pytest_addoption
from pytest_eyeful.plugin.restart import pytest_cmdline_main, pytest_load_initial_conftests
from pytest_eyeful.plugin.run import RUN, Run

__all__ = [
    "_eyeful_case",
    "_eyeful_context",
    "baseline",
    "decision",
    "judge",
    "pytest_addoption",
    "pytest_cmdline_main",
    "pytest_load_initial_conftests",
    "results",
    "reviewer",
    "sandbox",
    "scorer",
    "subject",
    "verifier",
]


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


@pytest.hookimpl(trylast=True)  # so that our wrappers enclose those of --lf and the like
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "eyeful(dataset, reviewers, runs=1, quorum=None): "
        "make an item of each subject, reviewer and run",
    )
    config.addinivalue_line(
        "markers",
        "eyeful_gate(*, reviewer, margin, dataset=None, condition=None, severity=None, "
        "alpha=0.05): run after the reviews, to assert on `decision` or, if bare, on `results`",
    )
    config.stash[RUN] = Run(config)
    config.pluginmanager.register(config.stash[RUN], "eyeful-run")
