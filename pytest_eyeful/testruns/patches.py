"""What a reviewer's patch really does, whatever its headers claim."""

import re
from pathlib import PurePosixPath

from msgspec import Struct

from pytest_eyeful.context import Context
from pytest_eyeful.model import Change, Span, Subject
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.repo.diffs import old_spans
from pytest_eyeful.repo.files import files_of
from pytest_eyeful.store.files import digest
from pytest_eyeful.testruns.runners import is_plain_code, is_test_path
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


def effect_of(context: Context, change: Change, patch: str, *only: str) -> Effect:
    """Inspect `patch`. Given `only`, the effect's own patch holds just those files."""

    def inspect() -> Effect:
        with working_copy(change) as (_, checkout):
            try:
                git.apply(checkout, patch, "--cached")
            except git.GitError as error:
                return Effect(one_line(str(error)))
            compare = ("--cached", "--no-renames")
            paths = git.names(checkout, "diff", *compare, change.head)
            changed = git.names(checkout, "diff", "--no-renames", change.base, change.head)
            literal = (f":(literal){path}" for path in only)
            return Effect(
                paths=tuple(paths),
                elsewhere=tuple(path for path in paths if path not in changed),
                spans=tuple(old_spans(git.diff(checkout, *compare, "--text", "-U0", change.head))),
                undoes_all=not git.names(checkout, "diff", *compare, change.base),
                patch=git.diff(checkout, *compare, "--binary", change.head, "--", *literal),
            )

    return context.cache.remember("patches", digest(change.head, patch, *only), Effect, inspect)


def part_to_test(context: Context, subject: Subject, fix: str, command: str) -> str:
    """Keep a fix's edits of code and of the defects' files. Any other could rig the tests' runner.

    New files can stand in for the runner's own modules, so they stay only if those edits name one.
    """
    change, effect = subject.change, effect_of(context, subject.change, fix)
    commands = f"{command} {(change.tests and change.tests.setup) or ''}"
    scripts = tuple(f"/{word.removeprefix('./')}" for word in commands.split())
    places = {defect.path for defect in subject.defects}
    places |= {span.path for defect in subject.defects for span in defect.also_at}

    def may_edit(path: str) -> bool:
        is_at_fault = path in places or (None in places and path not in effect.elsewhere)
        return is_at_fault or (is_plain_code(path) and not f"/{path}".endswith(scripts))

    def part(paths: list[str]) -> str:
        if len(paths) == len(effect.paths):
            return fix
        return effect_of(context, change, fix, *paths).patch if paths else ""

    allowed = list(filter(may_edit, effect.paths))
    # Go builds every file in a package's folder, and names none.
    edits = part([p for p in allowed if files_of(change).exact(p) or p.endswith(".go")])
    named = set(re.findall(r"[\w-]+", "".join(re.findall(r"(?m)^\+(?!\+\+ ).*\n", edits))))
    new = (PurePosixPath(path) for path in allowed if not files_of(change).exact(path))
    return part(allowed) if any({path.stem, path.parent.name} & named for path in new) else edits
