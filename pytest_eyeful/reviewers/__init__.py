"""Reviewers to measure."""

from pytest_eyeful.reviewers.adapters.contract import review_bench_agent
from pytest_eyeful.reviewers.adapters.eyeful import eyeful
from pytest_eyeful.reviewers.adapters.revmux import revmux
from pytest_eyeful.reviewers.baselines import every_hunk, most_deleted, ruff
from pytest_eyeful.reviewers.command import Command
from pytest_eyeful.reviewers.reference import fixed, panel, single
from pytest_eyeful.reviewers.replay import published, recorded
from pytest_eyeful.reviewers.retriever import retrieval

__all__ = [
    "Command",
    "every_hunk",
    "eyeful",
    "fixed",
    "most_deleted",
    "panel",
    "published",
    "recorded",
    "retrieval",
    "review_bench_agent",
    "revmux",
    "ruff",
    "single",
]
