"""Makes each subject's key from its known bugs, the second reading of them, and their checks."""

import difflib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs.manifest import Bug, Recipe, Shown
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Span
from pytest_eyeful.subjects.samples import spread
from pytest_eyeful.text import tail
from tools.suite.facts import Mention, Reading
from tools.suite.project import Project
from tools.suite.workspace import Workspace

DENSE, DENSE_WITH_NO_BUG = 120, 12


def as_read(project: Project, recipe: Recipe, readings: Sequence[Reading]) -> Recipe:
    """Merge the bugs that have one cause, and give each its lines, category and severity."""
    read = {
        (entry.function, entry.description): (reading, entry)
        for reading in readings
        if reading.project == project.name
        for entry in reading.entries
    }
    bugs = []
    for bug in recipe.bugs:
        shown = recipe.functions[bug.function]
        if found := read.get((shown.name, bug.description)):
            reading, entry = found
            places = tuple(_places(project, entry, recipe.head, shown))
            rated = {"category": reading.category, "severity": reading.severity}
            bug = replace(
                bug, name=reading.name, places=places, optional=bool(reading.optional), **rated
            )
        bugs.append(bug)
    causes = grouped(bugs, lambda bug: bug.name or (bug.function, bug.description))
    return replace(recipe, bugs=tuple(map(_merged, causes.values())))


def checked(workspace: Workspace, recipe: Recipe) -> Recipe:
    """Count a bug only if its check fails on the head, and drop one that is not there."""
    lacking = [b for b in recipe.reproduced if b.name not in workspace.reproduced[recipe.project]]
    bugs = tuple(replace(bug, optional=True) if bug in lacking else bug for bug in recipe.bugs)
    recipe = replace(recipe, bugs=bugs)
    kept = (_after_its_check(workspace, recipe, bug) for bug in bugs)
    return replace(recipe, bugs=tuple(filter(None, kept)))


def with_the_dense_marked(suite: Sequence[Recipe]) -> list[Recipe]:
    """Choose a few subjects with no known bug, and then each time the one that adds the most."""
    chosen = {each.id for each in spread([r for r in suite if not r.bugs], DENSE_WITH_NO_BUG)}
    left = {
        each.id: {(each.project, bug.name) for bug in each.bugs if not bug.optional}
        for each in suite
        if each.id not in chosen
    }
    while len(chosen) < DENSE:
        chosen.add(best := max(left, key=lambda name: len(left[name])))
        held = left.pop(best)
        left = {name: bugs - held for name, bugs in left.items()}
    return [replace(each, dense=each.id in chosen) for each in suite]


def _places(project: Project, entry: Mention, head: str, shown: Shown) -> Iterator[Span]:
    """Follow the lines from the release in which they were read to the subject's."""
    old = project.get(entry.version, entry.path, entry.function)
    new = project.get(head, shown.path, shown.name)
    matcher = difflib.SequenceMatcher(None, old.text.split("\n"), new.text.split("\n"), False)
    moved = {
        old.line + index: min(new.end_line, new.line + min(to + index - start, max(to, until - 1)))
        for _, start, end, to, until in matcher.get_opcodes()
        for index in range(start, end)
    }
    return (Span(shown.path, moved[first], moved[last]) for first, last in entry.lines)


def _merged(bugs: Sequence[Bug]) -> Bug:
    places = tuple(dict.fromkeys(place for bug in bugs for place in bug.places))
    fixed_in = next(filter(None, (bug.fixed_in for bug in bugs)), None)
    return replace(bugs[0], places=places, fixed_in=fixed_in)


def _after_its_check(workspace: Workspace, recipe: Recipe, bug: Bug) -> Bug | None:
    if bug not in recipe.reproduced:
        return bug
    check = workspace.prover(recipe).of(bug)
    if check.passes():
        return None
    if not (run := check.run()).named("failed") >= set(check.recipe.fail_to_pass):
        raise EyefulError(f"{recipe.id} did not run {bug.name}:\n{tail(run.output)}")
    # An edit is not to blame for a bug that the base has too.
    if recipe.kind == "regression" and not check.passes(each.undo for each in recipe.functions):
        return replace(bug, optional=True)
    return bug
