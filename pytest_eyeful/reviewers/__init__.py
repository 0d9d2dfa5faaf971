"""Reviewers to measure."""

from pytest_eyeful.benchmarks.bugs.controls import vague, wrong_reason
from pytest_eyeful.benchmarks.code_review_bench.published import published
from pytest_eyeful.benchmarks.review_bench.agent import ReviewBenchAgent as review_bench_agent
from pytest_eyeful.benchmarks.review_comments.retriever import retrieval
from pytest_eyeful.review.adapters.controls import every_hunk, most_deleted, ruff
from pytest_eyeful.review.adapters.eyeful import Eyeful as eyeful
from pytest_eyeful.review.adapters.reference import fixed, panel, single
from pytest_eyeful.review.adapters.revmux import Revmux as revmux
from pytest_eyeful.review.agents.aider import Aider as aider
from pytest_eyeful.review.agents.claude_code import ClaudeCode as claude_code
from pytest_eyeful.review.agents.codex import Codex as codex
from pytest_eyeful.review.agents.gemini import Gemini as gemini
from pytest_eyeful.review.agents.opencode import Opencode as opencode
from pytest_eyeful.review.agents.pr_agent import PrAgent as pr_agent
from pytest_eyeful.review.command import Command
from pytest_eyeful.review.function.reviewer import Function
from pytest_eyeful.review.recorded import recorded

__all__ = [
    "Command",
    "Function",
    "aider",
    "claude_code",
    "codex",
    "every_hunk",
    "eyeful",
    "fixed",
    "gemini",
    "most_deleted",
    "opencode",
    "panel",
    "pr_agent",
    "published",
    "recorded",
    "retrieval",
    "review_bench_agent",
    "revmux",
    "ruff",
    "single",
    "vague",
    "wrong_reason",
]
