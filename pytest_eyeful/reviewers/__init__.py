"""Reviewers to measure."""

from pytest_eyeful.reviewers.baselines import every_hunk, most_deleted, ruff
from pytest_eyeful.reviewers.command import Command
from pytest_eyeful.reviewers.contract import review_bench_agent
from pytest_eyeful.reviewers.replay import published, recorded

__all__ = [
    "Command",
    "every_hunk",
    "most_deleted",
    "published",
    "recorded",
    "review_bench_agent",
    "ruff",
]
