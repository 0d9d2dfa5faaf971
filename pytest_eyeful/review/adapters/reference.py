"""Our own reviewers, so that the study needs nothing but an endpoint."""

import os

from pytest_eyeful.endpoint import ModelOption
from pytest_eyeful.review.adapter import PROGRAMS, Adapter
from pytest_eyeful.review.command import Command

_PROMPTS = PROGRAMS.with_name("prompts")
_MOST_TOKENS = 300_000

Folder = str | os.PathLike[str]


def single(
    *,
    name: str = "single",
    prompts: Folder = _PROMPTS,
    max_tokens: int = _MOST_TOKENS,
    model: ModelOption = None,
    deterministic: bool = False,
) -> Command:
    """Review with one agent with every skill."""
    return _reference(name, "single", prompts, max_tokens, model, deterministic)


def fixed(
    *,
    name: str = "fixed",
    prompts: Folder = _PROMPTS,
    max_tokens: int = _MOST_TOKENS,
    model: ModelOption = None,
    deterministic: bool = False,
) -> Command:
    """Review with an expert on correctness and one on security, with no planner."""
    return _reference(name, "fixed", prompts, max_tokens, model, deterministic)


def panel(
    *,
    name: str = "panel",
    prompts: Folder = _PROMPTS,
    max_tokens: int = _MOST_TOKENS,
    model: ModelOption = None,
    deterministic: bool = False,
) -> Command:
    """Let a planner group the change and pick experts, whose findings are merged."""
    return _reference(name, "panel", prompts, max_tokens, model, deterministic)


def _reference(
    name: str,
    arrangement: str,
    prompts: Folder,
    max_tokens: int,
    model: ModelOption,
    deterministic: bool,
) -> Command:
    argv = ["python", "-I", PROGRAMS / "agent.py", arrangement, "{diff}", prompts, max_tokens]
    return Command(
        name, list(map(str, argv)), sources=[prompts], model=model, deterministic=deterministic
    ).adapted(Adapter(model="required", adapts_requests=True))
