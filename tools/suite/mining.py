"""Finds the edits of a release that alone make one of its tests pass on the release before."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import archives
from pytest_eyeful.benchmarks.bugs.proof import Prover
from tools.suite import functions, recipes
from tools.suite.facts import Fix
from tools.suite.functions import Function
from tools.suite.project import Project
from tools.suite.recipes import Member
from tools.suite.workspace import Workspace

_MOST_CHANGED_LINES = 40
_OLDER_TEXTS = 2
_RUNNABLE = re.compile(r"(^|/)(test[^/]*|[^/]*_test)\.py$|\.js$")
_NOT_A_UNIT_TEST = re.compile(r"bench|perf|fuzz|fixtures|helper|browser")


def mine(workspace: Workspace, project: Project, version: str) -> tuple[list[Fix], int]:
    """Also counts the tests that ran, since a missing requirement looks like a lack of fixes."""
    edited = _small_edits(project, version)
    fixes: dict[object, Fix] = {}
    ran = 0
    for file, tests in _new_tests(project, version) if edited else ():
        draft = Fix(project.name, version, edited[0].path, edited[0].name, file, tests)
        prover = workspace.prover(recipes.draft(project, draft, edited[0]))
        on_head = prover.run()
        ran += sum(map(on_head.runner.is_test, on_head.results))
        for function, passing in _bisect(prover, project, edited, on_head.named("failed")):
            names = tuple(sorted({plain_name(project, test) for test in passing}))
            path, worked_in = project.portable(function.path), None
            older = project.earlier_texts(project.before(version), function)
            for base in itertools.islice(older, _OLDER_TEXTS):
                if passing & prover.run([recipes.shown(Member(function, base)).undo]).named(
                    "passed"
                ):
                    worked_in = base[0]
                    break
            fix = replace(
                draft, path=path, function=function.name, tests=names, worked_in=worked_in
            )
            fixes.setdefault(fix.key, fix)
    return list(fixes.values()), ran


def plain_name(project: Project, test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2] if project.language == "python" else test


def _small_edits(project: Project, version: str) -> list[Function]:
    """The functions of the release before that `version` changes by a few lines."""

    def is_small_edit(old: Function) -> bool:
        new = project.find(version, old.path, old.name)
        if not new or new.does_the_same_as(old):
            return False
        diff = difflib.unified_diff(old.text.splitlines(), new.text.splitlines(), n=0)
        return sum(line[0] in "+-" for line in list(diff)[2:]) <= _MOST_CHANGED_LINES

    return list(filter(is_small_edit, project.functions(project.before(version))))


def _new_tests(project: Project, version: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each test file that changed and, in Python, the tests of it that did."""
    old_files = project.files(project.before(version))
    for path, text in sorted(project.files(version).items()):
        old = old_files.get(path, "")
        runnable = _RUNNABLE.search(path) and not _NOT_A_UNIT_TEST.search(path)
        if text == old or not (archives.is_test(path) and runnable):
            continue
        if project.language == "javascript":
            yield path, ()
            continue
        changed = (each.short_name for each in functions.split(path, text) if each.text not in old)
        if names := tuple(sorted({name for name in changed if name.startswith("test")})):
            yield path, names


def _bisect(
    prover: Prover, project: Project, edited: Sequence[Function], failing: set[str]
) -> Iterator[tuple[Function, set[str]]]:
    if not failing:
        return
    run = prover.run(recipes.real_fix(project, prover.recipe.fixed_in, edited))
    passing = failing & run.named("passed")
    if len(edited) == 1:
        if passing:
            yield edited[0], passing
        return
    if not failing & run.results.keys():  # one of these edits broke an import
        passing = set(failing)
    middle = len(edited) // 2
    for half in (edited[:middle], edited[middle:]):
        for function, own in _bisect(prover, project, half, set(passing)):
            passing -= own
            yield function, own
