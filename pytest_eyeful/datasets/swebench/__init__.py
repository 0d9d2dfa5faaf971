"""SWE-bench Verified, reverted: the fix is in the base, and the change takes it out."""

import os
from functools import partial
from pathlib import Path

from pytest_eyeful.datasets.dataset import Dataset, Entry, Sources
from pytest_eyeful.datasets.swebench import images, sdists, tasks
from pytest_eyeful.errors import EyefulError, one_of

_CAVEAT = "The whole change is the defect, so noise is not measured, and undoing it resolves it."


def swe_bench(
    source: str = "releases", *, official: str | os.PathLike[str] | None = None
) -> Dataset:
    """30 tasks rebuilt on PyPI "releases", or the tasks of nine projects in their Docker "images".

    `official` is a folder through which the benchmark's own harness scores.
    """
    if one_of("source", source, "releases", "images") == "releases" and official:
        raise EyefulError("The official harness tests fixes in the images: use source='images'.")
    rule = "official-harness" if official else "resolved"
    return Dataset(f"swe-bench-{source}", rule, partial(_entries, source, official))


def _entries(source: str, official: str | os.PathLike[str] | None, sources: Sources) -> list[Entry]:
    scoring = {"folder": sources.locate(Path(official))} if official else {}
    if source == "releases":
        chosen, builder, caveat = sdists.choose(sources.downloads), sdists.build, sdists.CAVEAT
    else:
        chosen = [task for task in tasks.read(sources.downloads) if task.repo in images.RUNNERS]
        builder, caveat = images.build, images.CAVEAT
    return [
        Entry(
            task.instance_id,
            task.project,
            partial(builder, task),
            tuple(scoring.values()),
            (caveat, _CAVEAT),
            needs_docker=source == "images",
            scoring=scoring,
        )
        for task in chosen
    ]
