"""Reviewers to measure."""

from pytest_eyeful.benchmarks.code_review_bench.published import published
from pytest_eyeful.benchmarks.review_bench.agent import review_bench_agent
from pytest_eyeful.benchmarks.review_comments.retriever import retrieval
from pytest_eyeful.review.adapters.controls import every_hunk, most_deleted, ruff
from pytest_eyeful.review.adapters.eyeful import eyeful
from pytest_eyeful.review.adapters.reference import fixed, panel, single
from pytest_eyeful.review.adapters.revmux import revmux
from pytest_eyeful.review.command import Command
from pytest_eyeful.review.function.reviewer import Function
from pytest_eyeful.review.recorded import recorded

__all__ = [
    "Command",
    "Function",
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
