"""What a reviewer's patch really does, whatever its headers claim."""

from msgspec import Struct

from pytest_eyeful.context import Context
from pytest_eyeful.model import Change, Span
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.repo.diffs import old_spans
from pytest_eyeful.store.files import digest
from pytest_eyeful.testruns.runners import is_test_path
from pytest_eyeful.text import one_line


class Effect(Struct, frozen=True):
    problem: str | None = None
    """Why it does not apply."""
    paths: tuple[str, ...] = ()
    elsewhere: tuple[str, ...] = ()
    """Those of `paths` that the change itself does not touch."""
    spans: tuple[Span, ...] = ()
    """The lines of head that it changes."""
    undoes_all: bool = False
    patch: str = ""
    """As git writes it."""

    def is_test(self, path: str) -> bool:
        """Some projects have source in a folder named like tests. The change then touches it."""
        return is_test_path(path) and path in self.elsewhere


def effect_of(context: Context, change: Change, patch: str) -> Effect:
    def inspect() -> Effect:
        with working_copy(change) as (_, checkout):
            try:
                git.apply(checkout, patch, "--cached")
            except git.GitError as error:
                return Effect(one_line(str(error)))
            compare = ("--cached", "--no-renames")
            paths = git.names(checkout, "diff", *compare, change.head)
            changed = git.names(checkout, "diff", "--no-renames", change.base, change.head)
            return Effect(
                paths=tuple(paths),
                elsewhere=tuple(path for path in paths if path not in changed),
                spans=tuple(old_spans(git.diff(checkout, *compare, "--text", "-U0", change.head))),
                undoes_all=not git.names(checkout, "diff", *compare, change.base),
                patch=git.diff(checkout, *compare, "--binary", change.head),
            )

    return context.cache.remember("patches", digest(change.head, patch), Effect, inspect)
