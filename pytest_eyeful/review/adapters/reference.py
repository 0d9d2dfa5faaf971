"""Our own reviewers, so that the study needs nothing but an endpoint."""

import os
from dataclasses import dataclass

from pytest_eyeful.endpoint import ModelOption
from pytest_eyeful.review.command import PROGRAMS, Command


class _Reference(Command):
    _model_is, _adapts_requests = "required", True


@dataclass(frozen=True)
class _Arrangement:
    kind: str

    def __call__(
        self,
        *,
        name: str | None = None,
        prompts: str | os.PathLike[str] = PROGRAMS.parent / "prompts",
        max_tokens: int = 300_000,
        model: ModelOption = None,
        deterministic: bool = False,
    ) -> Command:
        """Make the reviewer. By default it has the arrangement's name."""
        given = ["python", "-I", PROGRAMS / "agent.py", self.kind, "{diff}", prompts, max_tokens]
        argv, name = list(map(str, given)), self.kind if name is None else name
        return _Reference(name, argv, sources=[prompts], model=model, deterministic=deterministic)


single = _Arrangement("single")
"""One agent has every skill."""
fixed = _Arrangement("fixed")
"""An expert on correctness and one on security review, with no planner."""
panel = _Arrangement("panel")
"""A planner groups the change and picks experts, whose findings are merged."""
