"""The `eyeful` marker: subjects × reviewers × runs become items."""

import inspect
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pytest

from pytest_eyeful.errors import EyefulError, Unavailable
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.model import Trial
from pytest_eyeful.plugin.items import CASE, Case
from pytest_eyeful.plugin.worker import Worker
from pytest_eyeful.review.reviewer import Reviewer
from pytest_eyeful.subjects.dataset import Dataset

_USAGE = "Write @pytest.mark.eyeful(dataset, [reviewer, ...], runs=3)."


def parametrize(metafunc: pytest.Metafunc, worker: Worker) -> None:
    name = metafunc.definition.name
    if not {"reviewer", "scorer"} <= set(metafunc.fixturenames):
        raise EyefulError(f"{name} must take the fixtures subject, reviewer, judge and scorer.")
    markers = list(metafunc.definition.iter_markers("eyeful"))
    cases: list[Any] = []
    for marker in markers:
        try:
            inspect.signature(_cases).bind(worker, metafunc, *marker.args, **marker.kwargs)
        except TypeError as error:
            raise EyefulError(f"{name}: {error}. {_USAGE}") from None
        try:
            cases += [
                pytest.param(case, id=_id(case.trial, with_dataset=len(markers) > 1))
                for case in _cases(worker, metafunc, *marker.args, **marker.kwargs)
            ]
        except Unavailable as error:
            worker.unavailable.append(str(error))
            skip = pytest.mark.skip(reason=str(error))
            cases.append(pytest.param(None, id="unavailable", marks=skip))
    if CASE not in metafunc.fixturenames:
        metafunc.fixturenames.append(CASE)
    metafunc.parametrize(CASE, cases, indirect=True)


def _cases(
    worker: Worker,
    metafunc: pytest.Metafunc,
    dataset: Dataset,
    reviewers: Sequence[Reviewer],
    runs: int | Mapping[str, int] = 1,
    quorum: int | None = None,
) -> Iterator[Case]:
    if isinstance(reviewers, Reviewer):
        reviewers = [reviewers]
    if not isinstance(dataset, Dataset):
        raise EyefulError(f"{dataset!r} is not one of pytest_eyeful.datasets. {_USAGE}")
    listed = isinstance(reviewers, Sequence) and all(isinstance(r, Reviewer) for r in reviewers)
    if not listed or not reviewers:
        raise EyefulError(f"{reviewers!r} is no list of pytest_eyeful.reviewers. {_USAGE}")
    names = [reviewer.name for reviewer in reviewers]
    if len(set(names)) < len(names):
        raise EyefulError(f"Two reviewers share a name, among {names}. Give each its own.")
    runs_of = dict(runs) if isinstance(runs, Mapping) else dict.fromkeys(names, runs)
    if set(runs_of) != set(names) or not all(type(n) is int and n > 0 for n in runs_of.values()):
        raise EyefulError(f"runs must be 1 or more, or a dict of that for each of {names}.")
    if quorum is not None and not (type(quorum) is int and 0 < quorum <= max(runs_of.values())):
        raise EyefulError("quorum must be a whole number from 1 to runs.")
    sweep_keys = [reviewer.sweep_key for reviewer in reviewers if reviewer.sweep_key]
    if len(set(sweep_keys)) < len(sweep_keys) and not dataset.for_tuning:
        raise EyefulError(
            f"Of {names}, some differ only in a threshold. Sweep it with split='tune', "
            "and run only the chosen one here."
        )
    for reviewer in () if worker.settings.plan_only else reviewers:
        reviewer.check_available(Endpoints())
    for entry in worker.entries(dataset, metafunc.definition.path.parent):
        for reviewer in reviewers:
            marked = runs_of[reviewer.name]
            total = 1 if reviewer.deterministic else worker.settings.runs or marked
            needed = math.ceil(min(quorum, marked) * total / marked) if quorum else total // 2 + 1
            for run in range(1, total + 1):
                key = (dataset.name, dataset.rule, reviewer.name, entry.id, run)
                yield Case(dataset, entry, reviewer, Trial(*key, entry.project, total, needed))


def _id(trial: Trial, *, with_dataset: bool) -> str:
    """Only what -k can spell. A closing bracket anchors the subject: -k ':12]'."""
    prefix = f"{trial.dataset}-" if with_dataset else ""
    text = f"{prefix}{trial.reviewer}-r{trial.run}-{trial.project}:{trial.subject}"
    bare = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9_./:+-]", "_", "".join(bare)).replace("::", ":")
