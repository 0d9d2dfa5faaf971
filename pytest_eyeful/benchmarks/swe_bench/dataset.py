"""The tasks as subjects: the fix is in the base, and the change takes it out."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pytest_eyeful.benchmarks.swe_bench import images, sdists, tasks
from pytest_eyeful.benchmarks.swe_bench.harness import ByHarness
from pytest_eyeful.code_reader import CodeReader
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.model import Subject, Trial
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.scoring.rules import RULES
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources

_CAVEAT = "The whole change is the defect, so noise is not measured, and undoing it resolves it."


def swe_bench(
    source: str = "releases",
    *,
    official: str | os.PathLike[str] | None = None,
    score: str = "resolved",
) -> Dataset:
    """30 tasks rebuilt on PyPI "releases", or the tasks of nine projects in their Docker "images".

    `official` is a folder through which the benchmark's own harness scores.
    """
    if one_of("source", source, "releases", "images") == "releases" and official:
        raise EyefulError("The official harness tests fixes in the images: use source='images'.")
    if one_of("score", score, "resolved", "augmented") == "augmented" and official:
        raise EyefulError("The official harness scores by its tests: leave score= out.")

    def entries(sources: Sources) -> Iterator[Entry]:
        folder = sources.locate(Path(official)) if official else None
        if source == "releases":
            chosen, build, caveat = sdists.choose(sources.downloads), sdists.build, sdists.CAVEAT
        else:
            chosen, build, caveat = images.choose(sources.downloads), images.build, images.CAVEAT
        rows = tasks.file_for_releases() if source == "releases" else tasks.ALL_ROWS
        edits = tasks.FILES.edits(rows)
        for task in chosen:
            yield Entry(
                task.instance_id,
                task.project,
                partial(build, task),
                RULES.get(score, partial(_by_tests, folder)),
                (folder,) if folder else (),
                (caveat, _CAVEAT, *tasks.FILES.caveats(*edits)),
                needs_docker=source == "images",
                unpinned=tuple(edits.values()),
                files=tuple(re.findall(r"(?m)^\+\+\+ b/(.+)", task.patch)[:1]),
            )

    return Dataset(f"swe-bench-{source}", "official-harness" if official else score, entries)


def _by_tests(folder: Path | None, subject: Subject, _: Trial, context: Context) -> ByTests:
    endpoint = context.endpoints.judge
    fix_agent = CodeReader(endpoint, subject.change) if endpoint else None
    if folder:
        return ByHarness(subject, context, fix_agent, folder=folder)
    return ByTests(subject, context, fix_agent)
