"""Stops a reviewer that would be measured without a setting that it has outside the sandbox."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from pytest_eyeful.errors import Halt
from pytest_eyeful.review.launch import Launch
from pytest_eyeful.review.opened_files import OF_ANY_REPOSITORY
from pytest_eyeful.review.variables import OF_THE_CI_JOB, OF_THE_GATEWAY, OF_THE_SANDBOX


def refuse_variables(reviewer: str, unknown: Iterable[str]) -> None:
    """Take the variables that are set and that its code reads, less those that it was given."""
    others = (OF_THE_SANDBOX, OF_THE_GATEWAY, OF_THE_CI_JOB)
    if names := sorted(name for name in unknown if not any(its.fullmatch(name) for its in others)):
        passed = ", ".join(f'"{name}": os.environ.get("{name}")' for name in names)
        unset = ", ".join(f'"{name}": None' for name in names)
        raise Halt(
            f"Reviewer {reviewer}: the sandbox withholds {', '.join(names)}, which your "
            "environment sets and the reviewer's code reads, so a default would be measured. "
            f"Pass it on with env={{{passed}}}, or withhold it on purpose with env={{{unset}}}."
        )


def refuse_files(
    reviewer: str,
    opened: Iterable[str],
    launch: Launch,
    root: Path,
    *,
    declared: Collection[str],
    given: str,
) -> None:
    """Stop if its code opens a file of the user's by a path that a review cannot follow.

    `declared` are the variables that the user has settled, and `given` is all that it starts with.
    """
    for name in sorted(opened):
        start = "HOME" if name.startswith("~/") else "PWD"
        file = root / os.path.expanduser(name)
        is_the_checkouts = OF_ANY_REPOSITORY.fullmatch(name) and file not in launch.granted
        is_settled = start in declared or str(file) in given or os.path.isabs(name)
        if os.path.isfile(file) and not (is_settled or is_the_checkouts):
            raise Halt(
                f"Reviewer {reviewer}: its code opens {name}, but a review runs in the "
                f"checkout with an empty HOME, so it would be measured without {file}. Put "
                "that in sources=, and find it from __file__ or take its full path as an "
                f'argument. Or withhold it on purpose with env={{"{start}": None}}.'
            )
