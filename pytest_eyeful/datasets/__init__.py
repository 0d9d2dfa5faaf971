"""Subjects to review."""

from pytest_eyeful.datasets.codereviewbench import code_review_bench
from pytest_eyeful.datasets.files import from_file
from pytest_eyeful.datasets.history import review_comments
from pytest_eyeful.datasets.releases import regressions
from pytest_eyeful.datasets.reviewbench import review_bench
from pytest_eyeful.datasets.swebench import swe_bench

__all__ = [
    "code_review_bench",
    "from_file",
    "regressions",
    "review_bench",
    "review_comments",
    "swe_bench",
]
