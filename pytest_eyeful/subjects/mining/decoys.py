"""Earlier edits, undone as well, among which a mined defect can hide."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from pytest_eyeful.model import Span
from pytest_eyeful.repo import diffs, git
from pytest_eyeful.subjects.mining.candidates import Candidate, is_source
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.testruns.run import run_tests

_COMMITS_BACK = 30
_HUNKS_FOR_EACH = 10
_APART = 12
"""Lines from the fix. Any nearer, and the judge's position gate could not tell the two apart."""


def mix_in(fix: Fix, most: int) -> str:
    """The broken tree with up to `most` more edits, which together break no test."""
    builder, head, context = fix.builder, fix.broken, fix.harness.context

    def edits(tree: str) -> list[Span]:
        """List the lines of head that `tree` changes."""
        return [hunk.span for hunk in fix.hunks(tree, head)]

    def passing(tree: str) -> set[str]:
        """Run all the tests, with the fix and the edits of `tree`."""
        change = builder.to_test(fix.fixed, fix.suite)
        patches = [builder.patch(head, tree), fix.tests_patch]
        return run_tests(context, change, fix.suite.all or "", patches).named("passed")

    mixed, taken = head, 0
    undoings = _undoings(context.root, fix.candidate)
    for undoing in itertools.islice(undoings, _HUNKS_FOR_EACH * most):
        try:
            trial = builder.patched(mixed, undoing, "--reverse")
        except git.GitError:
            continue
        if any(_near(*pair) for pair in itertools.product(edits(trial), edits(fix.fixed))):
            continue
        if (before := passing(head)) and before <= passing(trial):
            mixed, taken = trial, taken + 1
        if taken == most:
            break
    return mixed


def _undoings(repository: Path, candidate: Candidate) -> Iterator[str]:
    """Hunks of the commits before, those in the fix's own files first."""
    options = ("--no-merges", "--min-parents=1", f"--max-count={_COMMITS_BACK}", candidate.parent)
    listings = ((*options, "--", *candidate.fix.sources), options)
    listed = (git.git(repository, "rev-list", *each, theirs=True) for each in listings)
    for commit in dict.fromkeys(" ".join(listed).split()):
        patch = git.run(repository, "diff-tree", "-p", "--diff-filter=M", commit, theirs=True)
        for file in diffs.parse(patch.decode(errors="replace").partition("\n")[2]):
            names = f"--- {file.source_file}\t\n+++ {file.target_file}\t\n"
            yield from (f"{names}{hunk}" for hunk in file if is_source(file.path))


def _near(a: Span, b: Span) -> bool:
    return a.path == b.path and max(a.line - b.end_line, b.line - a.end_line) <= _APART
