"""Reviewers that need no model. They know nothing of the answers."""

from pytest_eyeful.review.command import PROGRAMS, Command


class _Control(Command):
    _model_is = "unused"

    def __init__(self, name: str, deterministic: bool, *arguments: str) -> None:
        argv = ["python", str(PROGRAMS / "controls.py"), name, "{diff}", *arguments]
        super().__init__(name, argv, deterministic=deterministic)


def ruff(select: str = "F,B,E9,PLE,RUF,SIM,RET", *, deterministic: bool = False) -> Command:
    """The ruff linter, limited to the lines that the change adds."""
    from ruff import find_ruff_bin

    linter = [find_ruff_bin(), "check", "--select", select]
    return _Control("ruff", deterministic, *linter)


def every_hunk(*, deterministic: bool = False) -> Command:
    """A control: flags each hunk, and offers its undoing as the fix."""
    return _Control("every-hunk", deterministic)


def most_deleted(*, deterministic: bool = False) -> Command:
    """A control: the same, for only the hunk that removes most lines."""
    return _Control("most-deleted", deterministic)
