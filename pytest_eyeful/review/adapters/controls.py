"""Reviewers that need no model. They know nothing of the answers."""

from pytest_eyeful.review.adapter import PROGRAMS, Adapter
from pytest_eyeful.review.command import Command

_CONTROLS = PROGRAMS / "controls.py"


def ruff(select: str = "F,B,E9,PLE,RUF,SIM,RET", *, deterministic: bool = False) -> Command:
    """The ruff linter, limited to the lines that the change adds."""
    from ruff import find_ruff_bin

    linter = [find_ruff_bin(), "check", "--select", select]
    return _control("ruff", deterministic, *linter)


def every_hunk(*, deterministic: bool = False) -> Command:
    """A control: flags each hunk, and offers its undoing as the fix."""
    return _control("every-hunk", deterministic)


def most_deleted(*, deterministic: bool = False) -> Command:
    """A control: the same, for only the hunk that removes most lines."""
    return _control("most-deleted", deterministic)


def _control(name: str, deterministic: bool, *arguments: str) -> Command:
    argv = ["python", str(_CONTROLS), name, "{diff}", *arguments]
    return Command(name, argv, deterministic=deterministic).adapted(Adapter(model="unused"))
