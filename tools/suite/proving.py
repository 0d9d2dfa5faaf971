"""Proves that a labelled fix can be a subject. That does not depend on its decoys."""

from msgspec import Struct

from pytest_eyeful.benchmarks.bugs.manifest import Recipe
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.store.files import digest
from tools.suite import recipes
from tools.suite.facts import Fix, Rejection
from tools.suite.mining import plain_name
from tools.suite.recipes import Member
from tools.suite.workspace import Workspace

_MOST_TESTS = 10


class Proved(Struct, frozen=True):
    fix: Fix
    fail_to_pass: tuple[str, ...]
    passed_before: tuple[str, ...] = ()
    """Those of them that pass with the function as `fix.worked_in` has it."""


def prove_fix(workspace: Workspace, fix: Fix) -> Proved | Rejection:
    key = digest(fix, workspace.labels[fix.key].test)
    try:
        return workspace.context.cache.remember("proofs", key, Proved, lambda: _run(workspace, fix))
    except _Unproved as error:
        return Rejection(*fix.key, reason=str(error))


def problem_with(workspace: Workspace, recipe: Recipe) -> str | None:
    """Why the product's own proof of a whole subject fails."""
    prover = workspace.prover(recipe)
    try:
        prover.prove()
        prover.hidden_tests()
    except EyefulError as error:
        return str(error)
    return None


class _Unproved(Exception):
    pass


def _run(workspace: Workspace, fix: Fix) -> Proved:
    project, label = workspace.projects[fix.project], workspace.labels[fix.key]
    function = project.get(project.before(fix.version), fix.path, fix.function)
    prover = workspace.prover(recipes.draft(project, fix, function))

    def shows_the_bug(test: str) -> bool:
        return plain_name(project, test) in fix.tests and label.test in test

    if not (passing := set(filter(shows_the_bug, prover.run(prover.recipe.fix).named("passed")))):
        raise _Unproved("Its tests do not pass with the fix.")
    if not (tests := sorted(passing & prover.run().named("failed"))):
        raise _Unproved("Its tests do not fail without the fix.")
    before: list[str] = []
    if fix.worked_in:
        base = fix.worked_in, project.get(fix.worked_in, fix.path, fix.function)
        undone = prover.run([recipes.shown(Member(function, base)).undo])
        before = sorted(undone.named("passed").intersection(tests))
    return Proved(fix, tuple(tests[:_MOST_TESTS]), tuple(before[:_MOST_TESTS]))
