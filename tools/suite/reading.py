"""Lists the edits that nobody has read, and makes each subject's key from those that were."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs.manifest import Bug, Recipe
from pytest_eyeful.errors import EyefulError
from tools.suite.facts import Edit, Fix, Label, Pooled
from tools.suite.functions import Function
from tools.suite.project import Project
from tools.suite.workspace import Workspace


def later_edits(project: Project, version: str, function: Function) -> Iterator[Edit]:
    for later in project.later_edits(version, function):
        if project.find(later, function.path, function.name):
            yield Edit(project.name, later, project.portable(function.path), function.name)


def unread(workspace: Workspace, fixes: Sequence[Fix], subjects: Iterable[Recipe]) -> list[Edit]:
    """Mined fixes, and later edits of any function that is shown or that had a bug."""
    edits: dict[object, Edit] = {fix.key: fix for fix in fixes}
    starts = [
        (each.project, each.head, f.path, f.name) for each in subjects for f in each.functions
    ]
    starts += [fix.key for fix in fixes if is_bug(workspace, fix)]
    for name, version, path, function in starts:
        project = workspace.projects[name]
        for edit in later_edits(project, version, project.get(version, path, function)):
            edits.setdefault(edit.key, edit)
    return [edit for edit in edits.values() if edit.key not in workspace.labels]


def is_bug(workspace: Workspace, fix: Fix) -> bool:
    label = workspace.labels.get(fix.key)
    return bool(label and label.verdict == "bug" and label.bugs)


def diff(project: Project, edit: Edit) -> str:
    versions = (project.before(edit.version), edit.version)
    old, new = (project.get(each, edit.path, edit.function).text.splitlines() for each in versions)
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


def to_read(workspace: Workspace, edit: Edit) -> str:
    """The edit, under a label for the reader to complete."""
    label = msgspec.json.encode(Label(*edit.key, verdict="other")).decode()
    tests = f"Tests: {', '.join(edit.tests)}\n" if isinstance(edit, Fix) else ""
    return f"{label}\n{tests}{diff(workspace.projects[edit.project], edit)}\n"


def with_all_bugs(
    workspace: Workspace, recipe: Recipe, fixes: Sequence[Fix], pooled: Sequence[Pooled]
) -> Recipe:
    """Lists every known bug of the functions shown, first the one that its tests show."""
    project = workspace.projects[recipe.project]
    worked_in = {fix.key: fix.worked_in for fix in fixes}
    bugs = []
    for index, shown in enumerate(recipe.functions):
        function = project.get(recipe.head, shown.path, shown.name)
        for edit in later_edits(project, recipe.head, function):
            label, sound = workspace.labels.get(edit.key), worked_in.get(edit.key)
            if not label or (label.since and project.is_older(recipe.head, label.since)):
                continue
            if not sound or project.is_older(sound, recipe.head):
                bugs += [Bug(index, text, edit.version, optional=True) for text in label.bugs]
        bugs += [
            Bug(index, each.description, optional=True)
            for each in pooled
            if each.project == project.name and _is_about(project, each, function)
        ]
    if recipe.kind != "clean":
        tested = recipe.bugs[0].function, recipe.fixed_in
        first = next((bug for bug in bugs if (bug.function, bug.fixed_in) == tested), None)
        if not first:
            raise EyefulError(f"{recipe.id} has lost the label of its bug. Restore it.")
        bugs = [replace(first, optional=False), *bugs]
    # A bug that is listed twice would excuse a finding that repeats another.
    distinct: dict[tuple[int, str], Bug] = {}
    for bug in bugs:
        distinct.setdefault((bug.function, bug.description), bug)
    return replace(recipe, bugs=tuple(distinct.values()))


def check_names(workspace: Workspace, edits: Iterable[Edit]) -> None:
    """A mistyped row would otherwise apply to nothing."""
    for edit in edits:
        project = workspace.projects.get(edit.project)
        known = project and edit.version in project.releases
        if not (project and known and project.find(edit.version, edit.path, edit.function)):
            raise EyefulError(
                f"{edit.project} {edit.version} has no function {edit.function} in {edit.path}. "
                "Spell all four as the manifest does."
            )


def _is_about(project: Project, pooled: Pooled, function: Function) -> bool:
    same_place = project.portable(pooled.path) == project.portable(function.path)
    if not same_place or pooled.function != function.name:
        return False
    return project.get(pooled.version, pooled.path, pooled.function).does_the_same_as(function)
