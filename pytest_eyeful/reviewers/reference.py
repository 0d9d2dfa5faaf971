"""Our own reviewers, so that the study needs nothing but an endpoint."""

import os
from pathlib import Path

from pytest_eyeful.errors import Unavailable
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.reviewers.command import Command
from pytest_eyeful.reviewers.programs import FOLDER

_PROMPTS = Path(__file__).resolve().with_name("prompts")
_MOST_TOKENS = 300_000

Folder = str | os.PathLike[str]


def single(
    *, name: str = "single", prompts: Folder = _PROMPTS, max_tokens: int = _MOST_TOKENS
) -> Command:
    """One agent with every skill."""
    return _Reference(name, "single", prompts, max_tokens)


def fixed(
    *, name: str = "fixed", prompts: Folder = _PROMPTS, max_tokens: int = _MOST_TOKENS
) -> Command:
    """An expert on correctness and one on security, with no planner."""
    return _Reference(name, "fixed", prompts, max_tokens)


def panel(
    *, name: str = "panel", prompts: Folder = _PROMPTS, max_tokens: int = _MOST_TOKENS
) -> Command:
    """A planner groups the change and picks experts, whose findings are merged."""
    return _Reference(name, "panel", prompts, max_tokens)


class _Reference(Command):
    def __init__(self, name: str, arrangement: str, prompts: Folder, max_tokens: int) -> None:
        argv = ["python", "-I", FOLDER / "agent.py", arrangement, "{diff}", prompts, max_tokens]
        super().__init__(name, list(map(str, argv)), sources=[prompts])

    def check_available(self) -> None:
        if not endpoints.for_reviewers():
            raise Unavailable(f"{self.name} needs a model. Set EYEFUL_MODEL and EYEFUL_BASE_URL.")
