"""Hooks that other plugins and conftest.py files may implement."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pytest_eyeful.model import Finding


@pytest.hookspec(firstresult=True)
def pytest_eyeful_parse(output: str) -> "Sequence[Finding] | None":
    """Read a reviewer's output in a format of your own. Return None for any other format."""


@pytest.hookspec
def pytest_eyeful_report(config: pytest.Config, report: dict[str, Any], folder: Path) -> None:
    """Called on the controller once the reports are in `folder`. `report` is report.json."""
