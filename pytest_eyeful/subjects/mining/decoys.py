"""Earlier edits, undone as well, among which a mined defect can hide."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from pytest_eyeful.context import Context
from pytest_eyeful.model import Change, HiddenTests, Span
from pytest_eyeful.repo import diffs, git
from pytest_eyeful.repo.checkouts import RepoBuilder
from pytest_eyeful.subjects.mining.candidates import Candidate, is_source
from pytest_eyeful.testruns.run import run_tests

_COMMITS_BACK = 30
_HUNKS_FOR_EACH = 10
_APART = 12
"""Lines from the fix. Any nearer, and the judge's position gate could not tell the two apart."""


def mix_in(
    context: Context,
    builder: RepoBuilder,
    candidate: Candidate,
    change: Change,
    hidden: HiddenTests,
    most: int,
) -> str:
    """The tree of head with up to `most` more edits, which together break no test."""
    assert change.checkout
    assert change.tests
    head, base = (
        git.git(change.checkout, "rev-parse", f"{c}:") for c in (change.head, change.base)
    )
    fix = diffs.old_spans(git.diff(builder.folder, "-U0", head, base))
    command = change.tests.all or ""

    def passing(patch: str) -> set[str]:
        run = run_tests(context, change, command, [patch, hidden.patch], on_base=True)
        return run.named("passed")

    mixed, taken = head, 0
    for undoing in itertools.islice(_undoings(context.root, candidate), _HUNKS_FOR_EACH * most):
        try:
            trial = builder.patched(mixed, undoing, "--reverse")
        except git.GitError:
            continue
        edits = diffs.old_spans(git.diff(builder.folder, "-U0", head, trial))
        if any(_near(edit, span) for edit in edits for span in fix):
            continue
        if (before := passing("")) and before <= passing(builder.patch(head, trial)):
            mixed, taken = trial, taken + 1
        if taken == most:
            break
    return mixed


def _undoings(repository: Path, candidate: Candidate) -> Iterator[str]:
    """Hunks of the commits before, those in the fix's own files first."""
    options = ("--no-merges", "--min-parents=1", f"--max-count={_COMMITS_BACK}", candidate.parent)
    own = git.git(
        repository, "rev-list", *options, "--", *candidate.fix.sources, theirs=True
    ).split()
    recent = git.git(repository, "rev-list", *options, theirs=True).split()
    for commit in dict.fromkeys([*own, *recent]):
        patch = git.run(repository, "diff-tree", "-p", "--diff-filter=M", commit, theirs=True)
        for file in diffs.parse(patch.decode(errors="replace").partition("\n")[2]):
            names = f"--- {file.source_file}\t\n+++ {file.target_file}\t\n"
            yield from (f"{names}{hunk}" for hunk in file if is_source(file.path))


def _near(a: Span, b: Span) -> bool:
    return a.path == b.path and max(a.line - b.end_line, b.line - a.end_line) <= _APART
