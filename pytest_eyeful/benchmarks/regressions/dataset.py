"""Real bugs, put back into the releases that fixed them, among harmless edits."""

import shlex
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.benchmarks.regressions import functions
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Defect, HiddenTests, Span, Subject, Suite
from pytest_eyeful.repo.checkouts import RepoBuilder, build_subject, tells_of_release
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.store.downloads import unpack
from pytest_eyeful.store.files import file_digest
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources
from pytest_eyeful.testruns.run import check_both_states

_PYTEST = "python -B -m pytest -c /dev/null --rootdir . --confcutdir . -p no:cacheprovider"
_CAVEAT = "Its descriptions, categories and choice of harmless edits are model-labelled."


class _Release(Struct, frozen=True):
    name: str
    version: str
    sha256: str
    pythonpath: str


class _FunctionEdit(Struct, frozen=True):
    path: str
    qualified_name: str
    lines: tuple[int, int]
    category: str = ""
    description: str = ""


class _Regression(Struct, frozen=True):
    id: str
    library: str
    fixed_version: str
    older_version: str
    defect: _FunctionEdit | None
    decoys: list[_FunctionEdit]
    changed_file_sha256: dict[str, str]
    test_targets: list[str]
    fail_to_pass: tuple[str, ...]


class _Regressions(Struct, frozen=True):
    releases: list[_Release]
    subjects: list[_Regression]


def regressions(*, score: str = "judge") -> Dataset:
    """Load 30 real bugs and 6 clean changes of six Python libraries. It is small and easy."""
    return Dataset("regressions", one_of("score", score, *RULES), partial(_entries, score))


def _entries(rule: str, _: Sources) -> Iterator[Entry]:
    manifest = read_as(SHIPPED_ANSWERS / "regressions.json", _Regressions)
    releases = {(release.name, release.version): release for release in manifest.releases}

    def build(recipe: _Regression, context: Context) -> Subject:
        fixed = releases[recipe.library, recipe.fixed_version]
        older = releases[recipe.library, recipe.older_version]
        make = partial(_make, context, recipe, fixed, older)
        return build_subject(context, recipe.id, (recipe, fixed, older), make)

    for each in manifest.subjects:
        yield Entry(each.id, each.library, partial(build, each), RULES[rule], caveats=(_CAVEAT,))


def _make(
    context: Context, recipe: _Regression, fixed: _Release, older: _Release, builder: RepoBuilder
) -> Subject:
    _unpack(context, fixed, builder.folder)
    released = builder.snapshot()
    with warnings.catch_warnings(action="ignore"):  # of old escapes in the libraries' strings
        _remove_failing_tests(recipe, builder.folder)
        untested = builder.snapshot()
        _put_back(context, recipe, older, builder.folder)
    changed = builder.snapshot()
    base, head = (builder.without(tree, tells_of_release) for tree in (untested, changed))

    command = f"{_PYTEST} {shlex.join(recipe.test_targets)}"
    env = {"PYTHONPATH": fixed.pythonpath, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    suite = Suite(f"{_PYTEST} {{test}}", command, env=env)
    change = builder.publish(base, head, "Rework a few functions", suite)
    harmless = tuple(Span(decoy.path, *decoy.lines) for decoy in recipe.decoys)
    hidden = HiddenTests(
        builder.patch(untested, released), command, recipe.fail_to_pass, (), harmless
    )
    bug = recipe.defect
    defects = (Defect(bug.description, bug.path, *bug.lines, bug.category),) if bug else ()
    checked = check_both_states(context, change, hidden)
    return Subject(recipe.id, recipe.library, change, defects, checked)


def _unpack(context: Context, release: _Release, folder: Path) -> None:
    unpack(context.downloads.source_release(release.name, release.version, release.sha256), folder)


def _remove_failing_tests(recipe: _Regression, folder: Path) -> None:
    for test in sorted({test.partition("[")[0] for test in recipe.fail_to_pass}):
        path, *names = test.split("::")
        file = folder / path
        file.write_bytes(functions.remove(file.read_bytes().decode(), ".".join(names)).encode())


def _put_back(context: Context, recipe: _Regression, older: _Release, folder: Path) -> None:
    with scratch_space() as scratch:
        _unpack(context, older, scratch)
        for edit in filter(None, (recipe.defect, *recipe.decoys)):
            new, old = ((root / edit.path).read_bytes().decode() for root in (folder, scratch))
            edited = functions.transplant(new, old, edit.qualified_name)
            (folder / edit.path).write_bytes(edited.encode())
    for path, sha256 in recipe.changed_file_sha256.items():
        if file_digest(folder / path) != sha256:
            raise EyefulError(f"{path} did not come out as the manifest records it.")
