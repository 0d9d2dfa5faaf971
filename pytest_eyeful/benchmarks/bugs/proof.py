"""Runs the tests that show a counted bug: those of its real fix, or a reproduction of ours."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import archives, building
from pytest_eyeful.benchmarks.bugs.manifest import Bug, Recipe, Splice
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change, HiddenTests, Span, Suite
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.store.downloads import unpack
from pytest_eyeful.store.files import digest
from pytest_eyeful.testruns.run import TestRun, run_tests
from pytest_eyeful.testruns.runners.protocol import TestStatus
from pytest_eyeful.text import tail

REPRODUCTIONS = SHIPPED_ANSWERS / "reproductions.json"
"""Each project's file of tests, from tools/suite/reproductions."""
_FILES = {"python": "test_reproductions.py", "javascript": "reproductions.test.js"}


@dataclass(frozen=True)
class Prover:
    context: Context
    recipe: Recipe
    change: Change
    timeout: float | None = None

    def of(self, bug: Bug) -> "Prover":
        """Give what runs this bug's check on the subject."""
        recipe, file = self.recipe, _FILES[self.recipe.language]
        if bug not in recipe.reproduced:
            return self
        # One command runs all of a subject's reproductions, so that one run serves them all.
        names = [each.name for each in recipe.reproduced]
        if recipe.language == "python":
            tests = ("--noconftest", *(f"{file}::test_{name}" for name in names))
            own = f"{file}::test_{bug.name}"
        else:
            tests, own = (f"--test-name-pattern=^({'|'.join(names)})$", file), bug.name
        recipe = replace(recipe, tests=tests, fail_to_pass=(own,))
        return _Reproducer(self.context, recipe, self.change, self.timeout)

    def hidden_tests(self) -> tuple[HiddenTests | None, ...]:
        """Prove each counted bug's check. A fix may touch only the functions with such a bug."""
        recipe = self.recipe
        faulty = {each for bug in recipe.bugs if not bug.optional for each in recipe.holding(bug)}
        sound = (each for each in recipe.functions if each not in faulty)
        harmless = tuple(Span(each.path, each.line, each.end_line) for each in sound)
        return tuple(
            None if bug.optional else replace(self.of(bug).prove(), harmless=harmless)
            for bug in recipe.bugs
        )

    def prove(self) -> HiddenTests:
        """Check that the listed tests end as the manifest says, and give the scorer's tests."""
        recipe = self.recipe
        on_head = self.run()
        if recipe.kind == "clean":
            self._require(on_head, "passed", "on its head")
            return HiddenTests(self.tests_patch, self.command, (), recipe.fail_to_pass)
        fixed = self.run(recipe.fix)
        self._require(fixed, "passed", "with the real fix")
        self._require(on_head, "failed", "on its head")
        if recipe.kind == "regression":
            self._require(self.run(each.undo for each in recipe.functions), "passed", "on its base")
        steady = tuple(sorted(on_head.named("passed") & fixed.named("passed")))
        return HiddenTests(self.tests_patch, self.command, recipe.fail_to_pass, steady)

    def passes(self, splices: Iterable[Splice] = ()) -> bool:
        return self.run(splices).named("passed") >= set(self.recipe.fail_to_pass)

    def run(self, splices: Iterable[Splice] = ()) -> TestRun:
        patches = [self.patch(splices), self.tests_patch]
        return run_tests(
            self.context,
            self.change,
            self.command,
            patches,
            timeout=self.timeout,
            keep_if=lambda run: bool(run.results),
        )

    def patch(self, splices: Iterable[Splice]) -> str:
        if not (splices := tuple(splices)):
            return ""
        return self._patch(splices, partial(building.apply, self.context, self.recipe, splices))

    @cached_property
    def tests_patch(self) -> str:
        """Make the patch that brings in the tests of the release that has the fix."""

        def edit(checkout: Path) -> None:
            archive = building.archive(self.context, self.recipe, self.recipe.fixed_in)
            unpack(archive, checkout, lambda x: archives.is_test(x) and archives.is_kept(x))

        return self._patch(self.recipe.fixed_in, edit)

    @property
    def command(self) -> str:
        arguments = list(self.recipe.tests)
        if self.recipe.language == "python":
            arguments += ["--tb=line", "--assert=plain"]  # only the results are read
        one = (self.change.tests or Suite()).one or ""
        return one.replace("{test}", shlex.join(arguments))

    def _patch(self, key: object, edit: Callable[[Path], object]) -> str:
        def make() -> str:
            with working_copy(self.change) as (_, checkout):
                edit(checkout)
                git.run(checkout, "add", "--all", "--force")
                return git.diff(checkout, "--cached", "--binary", "--no-renames")

        name = digest(self.change.head, self.recipe.archives, key)
        return self.context.cache.remember("bug-patches", name, str, make)

    def _require(self, run: TestRun, result: TestStatus, where: str) -> None:
        for test in self.recipe.fail_to_pass:
            if run.results.get(test) != result:
                raise EyefulError(f"{test} should have {result} {where}:\n{tail(run.output)}")


class _Reproducer(Prover):
    def prove(self) -> HiddenTests:
        self._require(self.run(), "failed", "on its head")
        return HiddenTests(self.tests_patch, self.command, self.recipe.fail_to_pass)

    @cached_property
    def tests_patch(self) -> str:
        text, file = _reproductions()[self.recipe.project], _FILES[self.recipe.language]
        return self._patch(text, lambda checkout: (checkout / file).write_text(text, "utf-8"))


@cache
def _reproductions() -> dict[str, str]:
    return msgspec.json.decode(REPRODUCTIONS.read_bytes(), type=dict[str, str])
