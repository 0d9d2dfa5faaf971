"""Tasks rebuilt on source releases, which need no Docker."""

import functools
import re
import sys

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.benchmarks.swe_bench import tasks
from pytest_eyeful.benchmarks.swe_bench.tasks import Task
from pytest_eyeful.context import Context
from pytest_eyeful.errors import Unavailable
from pytest_eyeful.model import Subject, Suite
from pytest_eyeful.repo.checkouts import RepoBuilder, build_subject, tells_of_release
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.store.downloads import Downloads, unpack
from pytest_eyeful.store.tables import read_as
from pytest_eyeful.testruns.run import check_both_states

CAVEAT = "These are SWE-bench Verified tasks rebuilt on PyPI releases, not official results."
_TARGETS = re.compile(r"( [A-Za-z][\w./]*)+$")


class _Rebuild(Struct, frozen=True):
    instance_id: str
    sdist: str
    sha256: str
    direction: str
    requirements: tuple[str, ...]
    pythonpath: str
    test_command: str


class _Rebuilds(Struct):
    tasks: list[_Rebuild]


def choose(downloads: Downloads) -> list[Task]:
    if sys.version_info[:2] != (3, 11):
        raise Unavailable("These tasks pin wheels for Python 3.11. Use it, or source='images'.")
    rows = tasks.read(downloads, tasks.file_for_releases())
    return [task for task in rows if task.instance_id in _recipes()]


def build(task: Task, context: Context) -> Subject:
    recipe = _recipes()[task.instance_id]

    def make(builder: RepoBuilder) -> Subject:
        project, version = recipe.sdist.split("==")
        archive = context.downloads.source_release(project, version, recipe.sha256)
        unpack(archive, builder.folder)
        fixed = builder.snapshot()
        if recipe.direction == "forward":
            fixed = builder.patched(builder.patched(fixed, task.patch), task.test_patch)
        suite = Suite(
            _TARGETS.sub(" {test}", recipe.test_command),
            recipe.test_command,
            task.log,
            {"PYTHONPATH": recipe.pythonpath},
            requirements=recipe.requirements,
        )
        subject = task.reverted(builder, fixed, suite, recipe.test_command, tells_of_release)
        assert subject.hidden
        return replace(subject, hidden=check_both_states(context, subject.change, subject.hidden))

    return build_subject(context, task.instance_id, (task, recipe), make)


@functools.cache
def _recipes() -> dict[str, _Rebuild]:
    manifest = read_as(SHIPPED_ANSWERS / "swe-bench.json", _Rebuilds)
    return {recipe.instance_id: recipe for recipe in manifest.tasks}
