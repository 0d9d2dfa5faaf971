"""The tests that show a counted bug: those of its real fix, or a reproduction of ours."""

import functools
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs.manifest import Bug
from pytest_eyeful.benchmarks.bugs.proof import Prover
from pytest_eyeful.model import HiddenTests, Span
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS

REPRODUCTIONS = SHIPPED_ANSWERS / "reproductions.json"
"""Each project's file of tests, from tools/suite/reproductions."""
_FILES = {"python": "test_reproductions.py", "javascript": "reproductions.test.js"}


def of(subject: Prover, bug: Bug) -> Prover:
    """Give what runs this bug's check on the subject."""
    recipe = subject.recipe
    if bug not in recipe.reproduced:
        return subject
    file = _FILES[recipe.language]
    # One command runs all of a subject's reproductions, so that one run serves them all.
    names = [each.name for each in recipe.reproduced]
    if recipe.language == "python":
        tests = ("--noconftest", *(f"{file}::test_{name}" for name in names))
        own = f"{file}::test_{bug.name}"
    else:
        tests, own = (f"--test-name-pattern=^({'|'.join(names)})$", file), bug.name
    recipe = replace(recipe, tests=tests, fail_to_pass=(own,))
    return _Reproducer(subject.context, recipe, subject.change, subject.timeout)


def hidden_tests(subject: Prover) -> tuple[HiddenTests | None, ...]:
    """Prove each counted bug's check. A fix may touch only the functions that hold such a bug."""
    recipe = subject.recipe
    counted = [bug for bug in recipe.bugs if not bug.optional]
    faulty = {function for bug in counted for function in recipe.holding(bug)}
    sound = (each for each in recipe.functions if each not in faulty)
    harmless = tuple(Span(each.path, each.line, each.end_line) for each in sound)
    return tuple(
        None if bug.optional else replace(of(subject, bug).prove(), harmless=harmless)
        for bug in recipe.bugs
    )


class _Reproducer(Prover):
    def prove(self) -> HiddenTests:
        self._require(self.run(), "failed", "on its head")
        return HiddenTests(self.tests_patch, self.command, self.fail_to_pass)

    @functools.cached_property
    def tests_patch(self) -> str:
        text = _reproductions()[self.recipe.project]

        def edit(checkout: Path) -> None:
            (checkout / _FILES[self.recipe.language]).write_text(text, "utf-8")

        return self._patch(text, edit)


@functools.cache
def _reproductions() -> dict[str, str]:
    return msgspec.json.decode(REPRODUCTIONS.read_bytes(), type=dict[str, str])
