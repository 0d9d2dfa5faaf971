"""Proves that a commit is a fix: its tests pass with its source, and fail without."""

import re

from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import RepoBuilder, is_changelog
from pytest_eyeful.subjects.mining.candidates import Candidate
from pytest_eyeful.subjects.mining.harness import Harness, first_error
from pytest_eyeful.subjects.mining.lines import Hunk, hunks_of
from pytest_eyeful.subjects.mining.outcomes import Dropped
from pytest_eyeful.testruns.run import TestRun, Unapplied, run_tests
from pytest_eyeful.testruns.runners import is_test_path

REPEATS = 3
LARGEST_FIX = 300
# No reviewer could guess a name that only the hidden tests ask for.
_NEW_NAME = re.compile(
    r"(?m)^E +(ImportError|ModuleNotFoundError|AttributeError: <?module )"
    r"|does not provide an export named|Cannot find module|^FAIL\t.*\[build failed\]"
)
_NEW_ABILITY = re.compile(r"has no attribute|unexpected keyword|is not a (function|constructor)")


class Fix:
    """Making one runs its tests once on each side, and raises `Dropped` if they show nothing."""

    def __init__(self, harness: Harness, candidate: Candidate, builder: RepoBuilder) -> None:
        self.harness, self.candidate, self.builder = harness, candidate, builder
        self.command = harness.command_for(candidate.tested_in.tests)
        commits = (candidate.parent, candidate.tested_in.id)
        before, after = (builder.take(harness.context.root, commit) for commit in commits)
        self.patch = builder.patch(before, after, *candidate.fix.sources)
        if len(re.findall(r"(?m)^[-+](?![-+]{2} )", self.patch)) > LARGEST_FIX:
            raise Dropped(f"it changes over {LARGEST_FIX} lines of source")
        if not self.patch:
            raise Dropped("it changes no source")
        self.tests_patch = builder.patch(before, after, *candidate.others)
        self.broken = builder.without(before, is_changelog)
        self.fixed = builder.patched(self.broken, self.patch)
        self.suite = harness.suite(builder.files(self.broken))
        self.timeout: float | None = None

        self._with_fix = self._finished(self.fixed, self.command)
        if not (passing := self._with_fix.named("passed")):
            detail = first_error(self._with_fix.output)
            raise Dropped("no test passes with the fix", detail, is_final=False)
        # A bug can hang a test, and the usual limit is a long wait.
        self.timeout = 60 + 10 * self._with_fix.seconds
        self._without = without = self._finished(self.broken, self.command)
        # A crash keeps the tests after it from running. Where a module does not load, none does.
        self.failing = passing & without.named("failed") or passing - without.named("passed")
        if not self.failing:
            raise Dropped("no test fails without the fix")
        self.failures = {test: without.failures.get(test, "") for test in sorted(self.failing)}
        self.narrow_command = harness.command_for(candidate.tested_in.tests, only=self.failing)

    @property
    def is_feature(self) -> bool:
        commit, output = self.candidate.fix, self._without.output
        adds = any(commit.changes[path] == "A" for path in commit.sources)
        is_new = adds or _NEW_ABILITY.search(output)
        return bool(_NEW_NAME.search(output) or (is_new and not commit.says_fix))

    def hunks(self, old: str, new: str) -> list[Hunk]:
        return hunks_of(git.diff(self.builder.folder, "-U0", "--no-renames", old, new))

    def run(self, tree: str, command: str, *patches: str) -> TestRun:
        change = self.builder.to_test(tree, self.suite)
        return run_tests(self.harness.context, change, command, patches, timeout=self.timeout)

    def _finished(self, tree: str, command: str, repeat: int = 1) -> TestRun:
        done = run_tests(
            self.harness.context,
            self.builder.to_test(tree, self.suite),
            command,
            [self.tests_patch],
            repeat=repeat,
            timeout=self.timeout,
            keep_if=lambda run: run.works or tree != self.fixed,
        )
        if done.exit_code is None:
            why = "its tests did not finish"
            if isinstance(done, Unapplied):
                why = "its tests cannot be written as a patch"
            raise Dropped(why, done.output.rpartition("\n")[2], is_final=False)
        return done

    def reversed_tests(self) -> set[str]:
        """Find the tests that passed before it, as they were then written, and now fail."""
        changes = self.candidate.tested_in.changes
        earlier = self.harness.modules(p for p in changes if is_test_path(p) and changes[p] != "A")
        command = self.harness.command_for(earlier) if earlier else self.command
        failed = self.run(self.fixed, command).named("failed")
        return failed and failed & self.run(self.broken, command).named("passed")

    def steady_tests(self, command: str) -> set[str]:
        """Find the tests that always pass on both sides. Drop a fix with flaky failing tests."""
        steady = self._with_fix.named("passed") & self._without.named("passed")
        for repeat in range(2, REPEATS + 1):
            runs = (self._finished(tree, command, repeat) for tree in (self.fixed, self.broken))
            with_fix, without = (run.named("passed") for run in runs)
            if self.failing - with_fix or self.failing & without:
                raise Dropped("its failing tests are flaky")
            steady &= with_fix & without
        return steady
