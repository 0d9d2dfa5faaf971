"""Reviewers that need no model. They know nothing of the answers."""

from pytest_eyeful.reviewers.command import Command
from pytest_eyeful.reviewers.programs import FOLDER

_CONTROLS = FOLDER / "controls.py"


class _Offline(Command):
    """Gets no gateway, so that naming another model does not review again."""

    def _endpoint(self) -> None:
        return None


def ruff(select: str = "F,B,E9,PLE,RUF,SIM,RET") -> Command:
    """The ruff linter, limited to the lines that the change adds."""
    from ruff import find_ruff_bin

    linter = [find_ruff_bin(), "check", "--select", select]
    return _Offline("ruff", ["python", _CONTROLS, "ruff", "{diff}", *linter])


def every_hunk() -> Command:
    """A control: flags each hunk, and offers its undoing as the fix."""
    return _Offline("every-hunk", ["python", _CONTROLS, "every-hunk", "{diff}"])


def most_deleted() -> Command:
    """A control: the same, for only the hunk that removes most lines."""
    return _Offline("most-deleted", ["python", _CONTROLS, "most-deleted", "{diff}"])
