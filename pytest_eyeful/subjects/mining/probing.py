"""Runs a fix's failing tests at earlier commits, to see whether its bug is there."""

import functools
import re
from dataclasses import dataclass

from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import scratch_builder
from pytest_eyeful.subjects.mining import lines
from pytest_eyeful.subjects.mining.backport_tests import with_tests
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.subjects.mining.harness import first_error
from pytest_eyeful.subjects.mining.lines import Hunk
from pytest_eyeful.subjects.mining.outcomes import Dropped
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


class Probe:
    def __init__(self, fix: Fix) -> None:
        self.fix, self._context = fix, fix.harness.context
        self.hunks, self._essence = _essential(fix)
        self.state = functools.cache(self._state)

    def _state(self, commit: str) -> Symptoms:
        run, then = self.run(commit), self.fix.failures
        failed = self.fix.failing & run.named("failed")
        alike = {test for test in failed if _is_alike(run.failures.get(test, ""), then[test])}
        showing = alike or (failed and failed & (self.mended(commit) or set()))
        return Symptoms(run, self.fix.failing & run.named("passed"), showing)

    def mended(self, commit: str) -> set[str] | None:
        """Return the tests that pass there once the fix is applied, or None if it cannot be."""
        try:
            return self.run(commit, patch=self._essence).named("passed")
        except git.GitError:
            return None

    @property
    def restored(self) -> set[str]:
        """Find the lines that only the fixed code has. Where they stand, this bug does not."""
        hunks = lines.hunks_of(self._essence)
        added = {text.strip() for hunk in hunks for text in hunk.added}
        return added - {text.strip() for hunk in hunks for text in hunk.removed}

    def run(self, commit: str, *, patch: str = "", repeat: int = 1, whole: bool = False) -> TestRun:
        fix = self.fix
        with scratch_builder() as builder:
            tree = builder.take(self._context.root, commit)
            tested = builder.patched(with_tests(fix, builder, tree), patch, "-C1")
            return run_tests(
                self._context,
                builder.to_test(tested, fix.harness.suite(builder.files(tree))),
                fix.command if whole else fix.narrow_command,
                repeat=repeat,
                timeout=fix.timeout,
                keep_if=lambda run: bool(fix.failing & set(run.results)),
            )

    def trouble(self, commit: str) -> str | None:
        """Tell why none of that commit's own tests passes, unless one does or it has none."""
        harness, error = self.fix.harness, None
        with scratch_builder() as builder:
            change = harness.checked_out(builder, commit)
            modules = harness.modules(filter(is_test_path, builder.files(change.head)))
            for command in dict.fromkeys(harness.command_for([each]) for each in modules[:3]):
                run = run_tests(self._context, change, command, keep_if=lambda run: run.works)
                if run.works:
                    return None
                error = error or f"{commit[:10]}: {first_error(run.output)}"
        return error

    def tests_patch(self, commit: str) -> str:
        with scratch_builder() as builder:
            tree = builder.take(self._context.root, commit)
            return builder.patch(tree, with_tests(self.fix, builder, tree))


def _essential(fix: Fix) -> tuple[list[Hunk], str]:
    """Return the hunks without which a failing test fails again, and their patch.

    A fix often tidies other lines too, and those would blame the wrong commit.
    """
    builder, tree = fix.builder, fix.fixed
    hunks = fix.hunks(fix.broken, tree)
    kept = [hunk for hunk in hunks if not all(map(lines.is_inert, hunk.removed + hunk.added))]
    if len(kept) > _MOST_HUNKS:
        raise Dropped(f"it changes over {_MOST_HUNKS} places, which is too many to trace")
    # From the bottom up, so that undoing one moves none that is still to come.
    for hunk in kept[::-1]:
        if len(kept) > 1 and hunk.new_path and hunk.old_path:
            text = builder.text(tree, hunk.new_path).split("\n")
            text[hunk.new_start : hunk.new_start + len(hunk.added)] = hunk.removed
            trial = builder.written(tree, {hunk.new_path: "\n".join(text)})
            if fix.failing <= fix.run(trial, fix.narrow_command, fix.tests_patch).named("passed"):
                tree = trial
                kept.remove(hunk)
    return kept or hunks, builder.patch(fix.broken, tree)


def _is_alike(failure: str, other: str) -> bool:
    return bool(failure) and _VARYING.sub("", failure) == _VARYING.sub("", other)
