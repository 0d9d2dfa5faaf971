"""Runs the tests that came with a subject's real fix."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from pytest_eyeful.benchmarks.bugs import archives, building
from pytest_eyeful.benchmarks.bugs.manifest import Recipe, Splice
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change, HiddenTests, Suite
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.store.downloads import unpack
from pytest_eyeful.store.files import digest
from pytest_eyeful.testruns.run import TestRun, run_tests
from pytest_eyeful.testruns.runners.protocol import TestStatus
from pytest_eyeful.text import tail


@dataclass(frozen=True)
class Prover:
    context: Context
    recipe: Recipe
    change: Change
    timeout: float | None = None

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

    @property
    def fail_to_pass(self) -> tuple[str, ...]:
        return self.recipe.fail_to_pass

    def passes(self, splices: Iterable[Splice] = ()) -> bool:
        return self.run(splices).named("passed") >= set(self.fail_to_pass)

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

        def is_wanted(path: str) -> bool:
            return archives.is_test(path) and archives.is_kept(path)

        def edit(checkout: Path) -> None:
            archive = building.archive(self.context, self.recipe, self.recipe.fixed_in)
            unpack(archive, checkout, is_wanted)

        return self._patch(self.recipe.fixed_in, edit)

    @property
    def command(self) -> str:
        arguments = list(self.recipe.tests)
        if self.recipe.language == "python":
            arguments += ["--tb=line", "--assert=plain"]  # only the results are read
        one = (self.change.tests or Suite()).one or ""
        return one.replace("{test}", shlex.join(arguments))

    def _patch(self, key: object, edit: Callable[[Path], None]) -> str:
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
