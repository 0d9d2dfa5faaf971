"""Adds the proved fixes to the subjects, which otherwise stay as they are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs.manifest import Recipe, SubjectKind
from tools.suite import decoys, proving, recipes, shapes
from tools.suite.audit import Shape
from tools.suite.decoys import Options
from tools.suite.facts import Fix
from tools.suite.project import Project
from tools.suite.proving import Proved
from tools.suite.recipes import Member
from tools.suite.workspace import Workspace

LARGEST_SHARE = 0.06
_SUBJECTS_PER_TWIN = 5
_TWINS_PER_PROJECT = 3


def new_subjects(
    workspace: Workspace, subjects: Sequence[Recipe], proved: Sequence[Proved]
) -> list[Recipe]:
    faulty = [each for each in subjects if each.kind != "clean"]
    ways = [(each, found) for each in proved if (found := _options(workspace, each))]
    # Regressions are rare, so a project that has too many bugs keeps those, and then its newest.
    ways.sort(key=lambda way: (bool(way[1].members[0].base), _date(workspace, way[0].fix)))
    uses = Counter(
        decoys.key_of(workspace.projects[subject.project], each.path, each.name)
        for subject in faulty
        for each in subject.functions
    )
    settled = np.zeros(ways[0][1].skews.shape[1] if ways else 0)
    if faulty and ways:
        settled += decoys.skew(np.array([shape(workspace, each).matched for each in faulty])).sum(0)
    while True:
        chosen = decoys.choose([found for _, found in ways], settled, uses)
        kept = [way for way, members in zip(ways, chosen, strict=True) if members]
        kept = _within_share(kept, Counter(each.project for each in faulty))
        if len(kept) == len(ways):
            pairs = zip(ways, chosen, strict=True)
            return [_recipe(workspace, way[0], members) for way, members in pairs if members]
        ways = kept


def new_twins(
    workspace: Workspace, subjects: Sequence[Recipe], fixes: Sequence[Fix]
) -> list[Recipe]:
    """Each shows a subject's functions in the release that fixed it, where all four have lasted."""
    twinned = {each.twin_of for each in subjects}
    by_id = {recipes.subject_id(fix, "as-new"): fix for fix in fixes}
    possible = [
        twin
        for each in subjects
        if each.kind == "as-new" and each.id not in twinned
        if (twin := _twin(workspace.projects[each.project], each, by_id[each.id]))
    ]
    # A fix that has stood for longer is more likely to be the last one.
    possible.sort(key=lambda twin: twin.fixed_on or "")
    counts = Counter(each.project for each in subjects if each.kind == "clean")
    wanted = sum(each.kind != "clean" for each in subjects) // _SUBJECTS_PER_TWIN + 1
    twins = []
    for most in range(1, _TWINS_PER_PROJECT + 1):
        for twin in list(possible):
            if counts.total() < wanted and counts[twin.project] < most:
                possible.remove(twin)
                if not proving.problem_with(workspace, twin):
                    counts[twin.project] += 1
                    twins.append(twin)
    return twins


def shape(workspace: Workspace, recipe: Recipe) -> Shape:
    """Measures a subject from its archives."""
    project, first = workspace.projects[recipe.project], recipe.functions[recipe.bugs[0].function]
    shown = sorted(recipe.functions, key=lambda each: each != first)
    functions = [project.get(recipe.head, each.path, each.name) for each in shown]
    bases = [
        "".join(project.get(old.version, old.path, each.name).text for old in each.undo.text)
        for each in shown
    ]
    pairs = zip(functions, bases, strict=True)
    owns = np.array([shapes.own(project, recipe.head, *pair) for pair in pairs])
    return Shape(
        recipe.id,
        recipe.project,
        [each.name for each in shown],
        shapes.matched(functions, owns, np.arange(len(shown))[None])[0].tolist(),
        [shapes.unseen(project, recipe.head, each).tolist() for each in functions],
    )


def _date(workspace: Workspace, fix: Fix) -> str:
    return workspace.projects[fix.project].releases[fix.version].date or ""


def _options(workspace: Workspace, proved: Proved) -> Options | None:
    """A regression is shown as the edit that it was, where there are other edits to show."""
    fix = proved.fix
    project = workspace.projects[fix.project]
    head = project.before(fix.version)
    function = project.get(head, fix.path, fix.function)
    if fix.worked_in and proved.passed_before:
        base = fix.worked_in, project.get(fix.worked_in, fix.path, fix.function)
        if found := decoys.options(project, head, Member(function, base)):
            return found
    return decoys.options(project, head, Member(function)) if function.removable else None


def _within_share(
    ways: list[tuple[Proved, Options]], existing: Counter[str]
) -> list[tuple[Proved, Options]]:
    """Drops the first ways of any project that would be too large a part of the suite."""
    ways = list(ways)
    while ways:
        counts = existing + Counter(proved.fix.project for proved, _ in ways)
        largest = max(ways, key=lambda way: counts[way[0].fix.project])
        if counts[largest[0].fix.project] <= LARGEST_SHARE * counts.total():
            break
        ways = [way for way in ways if way is not largest]
    return ways


def _recipe(workspace: Workspace, proved: Proved, members: list[Member]) -> Recipe:
    kind: SubjectKind = "regression" if members[0].base else "as-new"
    recipe = recipes.recipe(workspace.projects[proved.fix.project], proved.fix, kind, members)
    tests = proved.passed_before if kind == "regression" else proved.fail_to_pass
    return replace(recipe, fail_to_pass=tests)


def _twin(project: Project, subject: Recipe, fix: Fix) -> Recipe | None:
    members = []
    for shown in subject.functions:
        function = project.find(fix.version, shown.path, shown.name)
        if (
            not function
            or not function.removable
            or any(project.later_edits(fix.version, function))
        ):
            return None
        members.append(Member(function))
    twin = recipes.recipe(project, fix, "clean", members)
    return replace(twin, twin_of=subject.id, fail_to_pass=subject.fail_to_pass)
