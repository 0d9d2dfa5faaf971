"""The tasks as subjects: the fix is in the base, and the change takes it out."""

import os
import re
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
    rule = "official-harness" if official else score
    return Dataset(f"swe-bench-{source}", rule, partial(_entries, source, score, official))


def _entries(
    source: str, score: str, official: str | os.PathLike[str] | None, sources: Sources
) -> list[Entry]:
    folder = sources.locate(Path(official)) if official else None

    def scorer(subject: Subject, trial: Trial, context: Context) -> ByTests:
        endpoint = context.endpoints.judge
        fix_agent = CodeReader(endpoint, subject.change) if endpoint else None
        if folder:
            return ByHarness(subject, context, fix_agent, folder=folder)
        return ByTests(subject, context, fix_agent)

    if source == "releases":
        chosen, build, caveat = sdists.choose(sources.downloads), sdists.build, sdists.CAVEAT
        edits = tasks.edits(tasks.file_for_releases())
    else:
        chosen, build, caveat = images.choose(sources.downloads), images.build, images.CAVEAT
        edits = tasks.edits(tasks.ALL_ROWS)
    return [
        Entry(
            task.instance_id,
            task.project,
            partial(build, task),
            RULES.get(score, scorer),
            (folder,) if folder else (),
            (caveat, _CAVEAT, *edits.caveats),
            needs_docker=source == "images",
            unpinned=edits.hashes,
            files=tuple(re.findall(r"(?m)^\+\+\+ b/(.+)", task.patch)[:1]),
        )
        for task in chosen
    ]
