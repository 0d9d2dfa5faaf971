"""Chooses subjects from the manifest."""

from functools import partial
from typing import get_args

from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import building, manifest
from pytest_eyeful.benchmarks.bugs.manifest import Language, Recipe, SubjectKind
from pytest_eyeful.benchmarks.bugs.proof import Prover
from pytest_eyeful.benchmarks.bugs.scorer import ByTestsAndReason
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Subject, Trial
from pytest_eyeful.sandbox.programs import PACKAGE
from pytest_eyeful.scoring.optional import ExcusingOptional
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.subjects.samples import check_sample, spread

_CAVEAT = "Its defects are model-labelled, and its titles and bases are made up."
_SOURCES = PACKAGE.parent / "tools" / "suite"
"""In a clone, this holds the keys and the reproductions once more."""


def bugs(
    *,
    language: str | None = None,
    kind: str | None = None,
    dense: bool = False,
    sample: int | None = None,
    score: str = "judge",
) -> Dataset:
    """Load real bugs of Python and JavaScript releases, and clean twins.

    `language` is "python" or "javascript", and `kind` is "as-new", "regression" or "clean".
    `dense` keeps the 120 subjects that hold the most distinct defects, and a few with none.
    `sample` keeps that many subjects, always the same ones, spread over the projects.
    """
    if language is not None:
        one_of("language", language, *get_args(Language))
    if kind is not None:
        one_of("kind", kind, *get_args(SubjectKind))
    check_sample(sample)
    if type(dense) is not bool:
        raise EyefulError(f"dense={dense!r} must be True or False.")
    one_of("score", score, *RULES)

    def entries(_: Sources) -> list[Entry]:
        suite = manifest.load()
        chosen = [
            _entry(recipe, suite.requirements[recipe.language], score)
            for recipe in suite.subjects
            if language in (None, recipe.language) and kind in (None, recipe.kind)
            if recipe.dense or not dense
        ]
        return spread(chosen, sample)

    name = "-".join(filter(None, ("bugs", "dense" if dense else None, language, kind)))
    return Dataset(name, score, entries)


def _entry(recipe: Recipe, requirements: tuple[str, ...], rule: str) -> Entry:
    def build(context: Context) -> Subject:
        subject = building.build(context, recipe, requirements)
        if rule != "tests":
            return subject
        tests = Prover(context, recipe, subject.change).hidden_tests()
        return replace(subject, hidden=next(filter(None, tests), None), defect_tests=tests)

    scorer = partial(_by_tests, recipe) if rule == "tests" else RULES[rule]
    year = recipe.fixed_on[:4] if recipe.fixed_on else "unknown"
    groups = {"kind": recipe.kind, "language": recipe.language, "year fixed": year}
    files = tuple(recipe.functions[bug.function].path for bug in recipe.bugs)
    return Entry(
        recipe.id,
        recipe.project,
        build,
        scorer,
        (_SOURCES,),
        (_CAVEAT,),
        groups=groups,
        files=files,
    )


def _by_tests(recipe: Recipe, subject: Subject, _: Trial, context: Context) -> ExcusingOptional:
    return ExcusingOptional(ByTestsAndReason(subject, context, recipe), subject)
