"""The command: `python -m tools.suite`."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_eyeful.benchmarks.bugs import manifest, proof
from pytest_eyeful.benchmarks.bugs.manifest import Manifest, Recipe
from pytest_eyeful.errors import EyefulError
from tools.suite import (
    audit,
    facts,
    growing,
    keys,
    mining,
    proving,
    reading,
    recipes,
    registries,
    shapes,
)
from tools.suite.facts import Fix, Pooled, Reading, Rejection
from tools.suite.proving import Proved
from tools.suite.workspace import Workspace

_LABELLING = (
    "Which fixes are bugs, and their descriptions, lines, categories and severities, are "
    "model-labelled, and no person has reviewed them. Titles and bases are made up. Hashes and "
    "test results are measured. Dates are the registries'."
)
_STEPS = ("mine", "add", "write")
say = partial(print, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.suite", description="Grow the suite.")
    parser.add_argument("projects", nargs="*", help="mine only these")
    parser.add_argument("--from", dest="first", choices=_STEPS, default="mine", help="first step")
    parser.add_argument("--prove-all", action="store_true", help="prove every subject again")
    parser.add_argument("--work", type=Path, default=Path(".eyeful/suite"), metavar="DIR")
    parser.add_argument("--jobs", type=int, default=2, help="test runs at a time")
    arguments = parser.parse_args()
    steps = _STEPS[_STEPS.index(arguments.first) :]
    try:
        workspace = Workspace(arguments.work, arguments.jobs)
        if unknown := set(arguments.projects) - workspace.projects.keys():
            raise EyefulError(f"Add {', '.join(sorted(unknown))} to {facts.DATA}/projects.toml.")
        subjects = list(manifest.load().subjects)
        if "mine" in steps:
            for name in arguments.projects or list(workspace.projects):
                mine(workspace, name)
        if "add" in steps:
            subjects += add(workspace, subjects)
        passes = write(workspace, subjects)
        if arguments.prove_all:
            written = manifest.load().subjects
            passes &= len(keep_proved(workspace, written)) == len(written)
    except EyefulError as error:
        say(error, file=sys.stderr)
        return 2
    return 0 if passes else 1


def mine(workspace: Workspace, name: str) -> None:
    """Fetches new releases and searches them, newest first. A stopped run goes on where it was."""
    known = list(workspace.projects[name].releases.values())
    language = workspace.projects[name].language
    new = registries.new_releases(workspace.context.downloads, name, language, known)
    workspace.set_releases(name, known + new)
    project = workspace.projects[name]
    for version in reversed(project.versions[1:]):
        if not project.releases[version].mined:
            found, tests = mining.mine(workspace, project, version)
            say(f"{name} {version}: {len(found)} fixes, from {tests} tests that ran")
            fixes = {fix.key: fix for fix in (*found, *facts.read("fixes", Fix))}
            facts.write("fixes", sorted(fixes.values(), key=lambda fix: fix.key))
            project.releases[version] = replace(project.releases[version], mined=True)
            workspace.save_releases()


def add(workspace: Workspace, subjects: Sequence[Recipe]) -> list[Recipe]:
    """Proves the bugs that are no subject yet, and gives them decoys and twins."""
    fixes, rejected = facts.read("fixes", Fix), facts.read("rejected", Rejection)
    reading.check_names(workspace, workspace.labels.values())
    taken, dropped = {each.id for each in subjects}, {each.key for each in rejected}
    waiting = [
        fix
        for fix in fixes
        if reading.is_bug(workspace, fix) and fix.key not in dropped
        if recipes.subject_id(fix, "as-new") not in taken
        if not reading.unread(workspace, [fix], [])
    ]
    say(f"proving {len(waiting)} fixes")
    outcomes = workspace.map(partial(proving.prove_fix, workspace), waiting)
    facts.write("rejected", [*rejected, *(one for one in outcomes if isinstance(one, Rejection))])
    proved = [one for one in outcomes if isinstance(one, Proved)]
    new = growing.new_subjects(workspace, subjects, proved)
    # Only a regression's proof depends on its decoys: its tests must pass on the whole base.
    regressions = [each for each in new if each.kind == "regression"]
    new = [each for each in new if each.kind != "regression"] + keep_proved(workspace, regressions)
    return new + growing.new_twins(workspace, [*subjects, *new], fixes)


def keep_proved(workspace: Workspace, subjects: Sequence[Recipe]) -> list[Recipe]:
    problems = workspace.map(partial(proving.problem_with, workspace), subjects)
    for subject, problem in zip(subjects, problems, strict=True):
        if problem:
            say(f"{subject.id} is not proved: {problem}")
    return [each for each, problem in zip(subjects, problems, strict=True) if not problem]


def write(workspace: Workspace, subjects: Sequence[Recipe]) -> bool:
    """Writes the manifest, the shapes and the edits to read. Tells whether the audit passes."""
    fixes, pooled = facts.read("fixes", Fix), facts.read("optional", Pooled)
    reading.check_names(workspace, pooled)
    subjects = sorted(subjects, key=lambda each: each.id)
    listed = [reading.with_all_bugs(workspace, each, fixes, pooled) for each in subjects]
    readings, requirements = facts.read("readings", Reading), workspace.settings.requirements
    read = [keys.as_read(workspace.projects[each.project], each, readings) for each in listed]
    proof.REPRODUCTIONS.write_bytes(msgspec.json.format(msgspec.json.encode(facts.reproductions())))
    keyed = workspace.map(partial(keys.checked, workspace), read)
    dense = tuple(keys.with_the_dense_marked(keyed))
    _save(Manifest(labelling=_LABELLING, requirements=requirements, subjects=dense))
    bugs = [(each.project, bug) for each in keyed for bug in each.bugs]
    counted = {(project, bug.name or bug.description) for project, bug in bugs if not bug.optional}
    unnamed = sum(not bug.name for _, bug in bugs)
    say(f"{len(counted)} distinct bugs count, and {unnamed} entries lack a second reading")
    measured = [growing.shape(workspace, each) for each in subjects if each.kind != "clean"]
    facts.write("shapes", measured)
    say(f"{len(measured)} subjects with a bug, and {len(subjects) - len(measured)} clean twins")

    unread = reading.unread(workspace, fixes, subjects)
    listing = workspace.folder / "unread.txt"
    listing.write_text("\n".join(reading.to_read(workspace, edit) for edit in unread), "utf-8")
    say(f"{len(unread)} edits to read, in {listing}")

    figures = audit.audit(measured, shapes.MATCHED, shapes.UNSEEN)
    for name, figure in figures.items():
        say(f"{name}: {figure.rate:.1%} (at most {audit.LIMITS[name]:.0%}) {figure.rule}".strip())
    return not audit.over_limit(figures)


def _save(suite: Manifest) -> None:
    """One subject a line, so that a diff shows which have changed."""
    opening = msgspec.json.encode(replace(suite, subjects=())).removesuffix(b"]}")
    rows = b",\n".join(map(msgspec.json.encode, suite.subjects))
    manifest.PATH.write_bytes(b"\n".join([opening, rows, b"]}\n"]))


if __name__ == "__main__":
    sys.exit(main())
