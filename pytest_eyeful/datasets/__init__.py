"""Subjects to review."""

from pytest_eyeful.datasets.files import from_file
from pytest_eyeful.datasets.releases import regressions

__all__ = ["from_file", "regressions"]
