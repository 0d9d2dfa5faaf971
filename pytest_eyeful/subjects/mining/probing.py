"""Runs a fix's failing tests at earlier commits, to see whether its bug is there."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import RepoBuilder, scratch_builder
from pytest_eyeful.subjects.mining import backport_tests, lines
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.subjects.mining.harness import Dropped, first_error
from pytest_eyeful.subjects.mining.lines import Hunk
from pytest_eyeful.testruns.run import TestRun, run_tests
from pytest_eyeful.testruns.runners import is_test_path

_MOST_HUNKS = 12
_ABSENT = re.compile(
    r"NameError|ImportError|ModuleNotFound|has no attribute|unexpected keyword|positional argument"
    r"|is not (a function|a constructor|defined)|not found"
)
_VARYING = re.compile(r"0x[0-9a-f]+|(?<=\w):\d+(:\d+)?|\s+at \S.*|-\d+(?=/)")


@dataclass(frozen=True)
class Symptoms:
    """How the fix's failing tests end at one commit."""

    run: TestRun
    passing: set[str]
    showing: set[str]
    """The tests that fail as they did just before the fix, or that the fix mends."""

    def lacks_code(self, tests: set[str]) -> bool:
        """Tell whether one of `tests` could not even call what it tests."""
        return any(
            test not in self.run.results or _ABSENT.search(self.run.failures.get(test, ""))
            for test in tests
        )


@dataclass
class Probe:
    fix: Fix
    essence: str
    """The part of the fix that its tests need."""
    _states: dict[str, Symptoms] = field(default_factory=dict)

    def state(self, commit: str) -> Symptoms:
        if commit not in self._states:
            run, then = self.run(commit), self.fix.failures
            failed = self.fix.failing & run.named("failed")
            alike = {test for test in failed if _is_alike(run.failures.get(test, ""), then[test])}
            showing = alike or (failed and failed & self.mended(commit))
            self._states[commit] = Symptoms(run, self.fix.failing & run.named("passed"), showing)
        return self._states[commit]

    def mended(self, commit: str) -> set[str]:
        """Return the tests that pass there once the fix is applied, if it can be."""
        try:
            return self.run(commit, patch=self.essence).named("passed")
        except git.GitError:
            return set()

    def needs_later_code(self, commit: str, tests: set[str]) -> bool:
        """Say whether the fix applies at `commit`, and yet leaves one of `tests` failing."""
        try:
            return not tests <= self.run(commit, patch=self.essence).named("passed")
        except git.GitError:
            return False

    def run(self, commit: str, *, patch: str = "", repeat: int = 1, whole: bool = False) -> TestRun:
        fix = self.fix
        command = fix.command if whole else narrow_command(fix)
        with self._tree(commit) as (builder, tree, with_tests):
            suite = fix.harness.suite(builder.files(tree))
            change = builder.to_test(builder.patched(with_tests, patch, "-C1"), suite)
            return run_tests(
                fix.context,
                change,
                command,
                repeat=repeat,
                timeout=fix.timeout,
                keep_if=lambda run: bool(fix.failing & set(run.results)),
            )

    def trouble(self, commit: str) -> str | None:
        """Tell why none of that commit's own tests passes, unless one does or it has none."""
        with scratch_builder() as builder:
            tree = builder.take(self.fix.context.root, commit)
            files, harness = builder.files(tree), self.fix.harness
            modules = harness.modules(filter(is_test_path, files))
            change = builder.to_test(tree, harness.suite(files))
            errors = []
            for command in dict.fromkeys(harness.command_for([each]) for each in modules[:3]):
                run = run_tests(self.fix.context, change, command, keep_if=lambda run: run.works)
                if run.works:
                    return None
                errors.append(f"{commit[:10]}: {first_error(run.output)}")
            return next(iter(errors), None)

    def tests_patch(self, commit: str) -> str:
        with self._tree(commit) as (builder, tree, with_tests):
            return builder.patch(tree, with_tests)

    @contextlib.contextmanager
    def _tree(self, commit: str) -> Iterator[tuple[RepoBuilder, str, str]]:
        with scratch_builder() as builder:
            tree = builder.take(self.fix.context.root, commit)
            yield builder, tree, backport_tests.with_tests(self.fix, builder, tree)


def narrow_command(fix: Fix) -> str:
    return fix.harness.command_for(fix.candidate.tested_in.tests, only=fix.failing)


def essential(fix: Fix) -> tuple[list[Hunk], str]:
    """Return the hunks without which a failing test fails again, and their patch.

    A fix often tidies other lines too, and those would blame the wrong commit.
    """
    builder, tree = fix.builder, fix.fixed
    hunks = lines.hunks_of(git.diff(builder.folder, "-U0", "--no-renames", fix.broken, tree))
    kept = [hunk for hunk in hunks if not all(map(lines.is_inert, hunk.removed + hunk.added))]
    if len(kept) > _MOST_HUNKS:
        raise Dropped(f"it changes over {_MOST_HUNKS} places, which is too many to trace")
    # From the bottom up, so that undoing one moves none that is still to come.
    for hunk in kept[::-1]:
        if len(kept) > 1 and hunk.new_path and hunk.old_path:
            text = builder.text(tree, hunk.new_path).split("\n")
            trial = builder.written(tree, {hunk.new_path: "\n".join(_undone(text, hunk))})
            change = builder.to_test(trial, fix.suite)
            patches, command = [fix.tests_patch], narrow_command(fix)
            run = run_tests(fix.context, change, command, patches, timeout=fix.timeout)
            if fix.failing <= run.named("passed"):
                tree = trial
                kept.remove(hunk)
    return kept or hunks, builder.patch(fix.broken, tree)


def _undone(text: Sequence[str], hunk: Hunk) -> list[str]:
    return [*text[: hunk.new_start], *hunk.removed, *text[hunk.new_start + len(hunk.added) :]]


def _is_alike(failure: str, other: str) -> bool:
    return bool(failure) and _VARYING.sub("", failure) == _VARYING.sub("", other)
