"""When a run was made, and from which commit of the user's project."""

import os
from datetime import UTC, datetime
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Source
from pytest_eyeful.repo.git import parents, run

_STATUS = ("--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no")


def source_of(project: Path) -> Source:
    """Describe the project's commit. Outside git, and before any commit, give only the date."""
    now = datetime.now(UTC).replace(microsecond=0)
    try:
        lines = run(project, *_STATUS, theirs=True).decode(errors="replace").splitlines()
        facts = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
        commit, branch = facts["branch.oid"], facts["branch.head"]
        if commit == "(initial)":
            return Source(now)
        dirty = any(not line.startswith("# ") for line in lines)
        if branch == "(detached)":
            return Source(now, *_detached(project, commit), dirty)
        return Source(now, commit, branch, dirty)
    except EyefulError:
        return Source(now)


def _detached(project: Path, commit: str) -> tuple[str, str | None]:
    """Find a pull request's head, the second parent of the merge that GitHub checks out."""
    branch = os.environ.get("GITHUB_HEAD_REF") or None
    is_merge = os.environ.get("GITHUB_REF", "").endswith("/merge")
    if branch and is_merge and commit == os.environ.get("GITHUB_SHA"):
        commit = [commit, *parents(project, commit)[1:]][-1]
    return commit, branch
