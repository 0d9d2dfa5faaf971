"""Reviewers that know where to look but not what is wrong. Their recall is the judge's leniency."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property

from pytest_eyeful.benchmarks.bugs import manifest
from pytest_eyeful.benchmarks.bugs.manifest import Recipe, Shown
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Finding, Identity, Review
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer

_Guess = Callable[[Recipe, Sequence[Recipe]], list[Finding]]


def vague(*, deterministic: bool = False) -> Reviewer:
    """Make a control for `datasets.bugs()` that says of each function that it may have a bug."""
    return _Control("vague", deterministic, suspect_all)


def wrong_reason(*, deterministic: bool = False) -> Reviewer:
    """Make a control for `datasets.bugs()` that flags the faulty function for another bug."""
    return _Control("wrong-reason", deterministic, describe_another)


def suspect_all(recipe: Recipe, _: Sequence[Recipe]) -> list[Finding]:
    return [_at(each, f"`{each.name}` may have a bug.") for each in recipe.functions]


def describe_another(recipe: Recipe, suite: Sequence[Recipe]) -> list[Finding]:
    """Take a bug of the same project where there is one, since it shares most words."""
    if recipe.kind == "clean":
        return []
    faulty = recipe.faulty
    others = [each for each in suite if each.kind != "clean" and each.faulty.name != faulty.name]
    other = min(
        others,
        key=lambda each: (
            each.project != recipe.project,
            hashlib.sha256(f"{recipe.id} {each.id}".encode()).digest(),
        ),
    )
    return [_at(faulty, f"In `{faulty.name}`: {other.bugs[0].description}")]


def _at(function: Shown, message: str) -> Finding:
    return Finding(message, function.path, function.line, function.end_line)


class _Control(Reviewer):
    needs_checkout = False

    def __init__(self, name: str, deterministic: bool, guess: _Guess) -> None:
        super().__init__(name, deterministic)
        self._guess = guess

    @cached_property
    def _suite(self) -> dict[str, Recipe]:
        return {recipe.id: recipe for recipe in manifest.load().subjects}

    def identity(self, context: Context) -> Identity:
        return Identity(self.name, "1")

    def attempt(self, request: Request, number: int) -> Attempt:
        recipe = self._suite.get(request.trial.subject)
        if recipe is None:
            raise EyefulError(f"The control {self.name} works on datasets.bugs() alone.")
        return Attempt(Review(tuple(self._guess(recipe, list(self._suite.values())))))
