"""Turns functions of releases into the line ranges that the manifest holds."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs.manifest import Bug, Excerpt, Recipe, Shown, Splice, SubjectKind
from tools.suite import functions, helpers
from tools.suite.facts import Fix
from tools.suite.functions import Function
from tools.suite.project import Project

_NEIGHBOURS = 8
_VERBS = {
    "added": ("Add", "Implement", "Introduce"),
    "edited": ("Update", "Rework", "Revise"),
}


class Member(Struct, frozen=True):
    """A function to show. With no `base`, the change adds it."""

    function: Function
    base: tuple[str, Function] | None = None
    """An older release, and the function as it is there."""


def subject_id(fix: Fix, kind: SubjectKind) -> str:
    """A clean twin's looks like any other."""
    digits = hashlib.sha256(repr((fix.key, kind == "clean")).encode()).hexdigest()
    return f"{fix.project}-{digits[:6]}"


def recipe(project: Project, fix: Fix, kind: SubjectKind, members: Sequence[Member]) -> Recipe:
    """The first of `members` is the function that `fix` edits. Its bug is described later."""
    head = fix.version if kind == "clean" else project.before(fix.version)
    ordered = sorted(members, key=lambda member: (member.function.path, member.function.line))
    used = {head, fix.version, *(member.base[0] for member in members if member.base)}
    faulty = Bug(ordered.index(members[0]), "", fix.version)
    return Recipe(
        id=subject_id(fix, kind),
        project=project.name,
        language=project.language,
        kind=kind,
        title=title([member.function for member in ordered], kind),
        head=head,
        fixed_in=fix.version,
        fixed_on=project.releases[fix.version].date,
        archives={each: project.releases[each].sha256 for each in project.versions if each in used},
        functions=tuple(map(shown, ordered)),
        bugs=() if kind == "clean" else (faulty,),
        fix=() if kind == "clean" else real_fix(project, fix.version, [members[0].function]),
        tests=_test_arguments(project, fix),
    )


def draft(project: Project, fix: Fix, function: Function) -> Recipe:
    """A subject without decoys, in which any release's text of a function can be tried."""
    archives = {version: release.sha256 for version, release in project.releases.items()}
    return replace(recipe(project, fix, "as-new", [Member(function)]), archives=archives)


def shown(member: Member) -> Shown:
    at = member.function
    if member.base:
        undo = Splice(at.path, at.line, at.end_line, (_excerpt(*member.base),))
    else:
        undo = Splice(at.path, at.lead_line, at.end_line)
    return Shown(at.name, at.path, at.line, at.end_line, undo)


def real_fix(project: Project, version: str, faulty: Iterable[Function]) -> tuple[Splice, ...]:
    """Gives functions of the release before `version` their next text, and what that needs."""
    old_files, new_files = project.files(project.before(version)), project.files(version)
    splices = []
    brought: set[Excerpt] = set()
    appended: dict[str, list[Excerpt]] = {}
    for old in faulty:
        new = project.get(version, old.path, old.name)
        methods: list[Excerpt] = []
        for helper in helpers.needed_by(new, new_files[new.path], old_files[old.path]):
            excerpt = Excerpt(version, new.path, helper.line, helper.end_line)
            if excerpt not in brought:
                brought.add(excerpt)
                (methods if helper.in_class else appended.setdefault(old.path, [])).append(excerpt)
        text = (*methods, _excerpt(version, new))
        splices.append(Splice(old.path, old.line, old.end_line, text))
    for path, excerpts in appended.items():
        end = len(functions.lines_of(old_files[path]))
        splices.append(Splice(path, end + 1, end, tuple(excerpts)))
    return tuple(splices)


def title(ordered: Sequence[Function], kind: SubjectKind) -> str:
    """Names every function in the order of the diff, so it favours none."""
    names = list(dict.fromkeys(map(_spoken, ordered)))
    verbs = _VERBS["edited" if kind == "regression" else "added"]
    verb = verbs[hashlib.sha256(repr(names).encode()).digest()[0] % len(verbs)]
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    modules = {_module(function.path) for function in ordered}
    if len(modules) == 1 and (module := modules.pop()):
        return f"{module}: {verb.lower()} {listed}"
    return f"{verb} {listed}"


def _spoken(function: Function) -> str:
    if function.name == "module.exports":
        return f"the {_module(function.path) or 'main'} export"
    return function.name.removeprefix("module.").removeprefix("exports.").replace(".prototype", "")


def _module(path: str) -> str:
    file = PurePosixPath(path)
    name = file.parent.name if file.stem in ("__init__", "index") else file.stem
    return "" if name in ("lib", "src") else name


def _excerpt(version: str, function: Function) -> Excerpt:
    return Excerpt(version, function.path, function.line, function.end_line)


def _test_arguments(project: Project, fix: Fix) -> tuple[str, ...]:
    """The fix's tests, and their neighbours, which a reviewer's fix must not break."""
    if project.language == "javascript" or not fix.tests:
        return (fix.test_file,)
    found = functions.split(fix.test_file, project.files(fix.version).get(fix.test_file, ""))
    tests = [each for each in found if each.short_name.startswith("test")]
    line = next((each.line for each in tests if each.short_name in fix.tests), 0)
    near = sorted(tests, key=lambda each: abs(each.line - line))[:_NEIGHBOURS]
    names = sorted({*fix.tests, *(each.short_name for each in near)})
    return fix.test_file, "-k", " or ".join(names)
