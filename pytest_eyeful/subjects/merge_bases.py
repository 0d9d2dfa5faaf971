"""Finds the commit at which a subject's change starts."""

from pathlib import Path

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.repo import git, remotes
from pytest_eyeful.store.files import digest


def start_of_change(context: Context, repository: str, base: str, head: str) -> str:
    """Return the merge base where both commits have moved on from it, and else `base`.

    A base that descends from head, or shares no history with it, is meant: it undoes a fix.
    """

    def find() -> str:
        (folder, old), (_, new) = (remotes.locate(context, repository, c) for c in (base, head))
        if old == new or old in git.parents(folder, new) or new in git.parents(folder, old):
            return base  # which spares a URL the fetch of its history
        start = _merge_base(context, repository, old, new)
        return start if start and start not in (old, new) else base

    return context.cache.remember("starts", digest(base, head), str, find)


def _merge_base(context: Context, repository: str, base: str, head: str) -> str | None:
    folder = Path(repository)
    try:
        if remotes.is_url(repository):
            return remotes.merge_base(context, repository, base, head)
        return git.git(folder, "merge-base", base, head, theirs=True)
    except git.GitError as error:
        if str(error):  # git fails without a word where there is no merge base
            raise
    if not remotes.is_url(repository) and remotes.is_shallow(folder):
        raise EyefulError(
            f"{folder} is shallow, so the commit where the change starts cannot be found. "
            "Run `git fetch --unshallow` there, or give actions/checkout `fetch-depth: 0`."
        )
    return None
