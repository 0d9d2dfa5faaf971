"""Which stage of a retrieving reviewer lost a defect."""

from collections import Counter

from msgspec import Struct

from pytest_eyeful.figures.resampling import Estimate, ratio
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns


class Retrieval(Struct, frozen=True):
    cold_start: Estimate
    """The share of subjects for which nothing cleared the floor."""
    cold_start_by_project: dict[str, Estimate]
    same_project: int
    other_project: int
    """Where the retrieved comments came from."""
    nothing_retrieved: int
    nothing_said: int
    judged_different: int
    """These three part the missed defects."""


def retrieval_of(side: ReviewerRuns) -> Retrieval | None:
    cold: dict[str, list[tuple[int, int]]] = {}
    origins: Counter[bool] = Counter()
    stages: dict[str, str] = {}
    for subject, runs in side.subjects.items():
        reviews = [run.review for run in runs if run.review and run.review.retrieved is not None]
        if not reviews:
            continue
        project, hits = runs[0].trial.project, reviews[0].retrieved or ()
        cold.setdefault(project, []).append((not hits, 1))
        origins.update(hit.project == project for hit in hits)
        said = any(review.findings for review in reviews)
        stages[subject] = "different" if said else "silent" if hits else "cold"
    if not cold:
        return None
    misses = Counter(stages.get(subject) for (subject, _), hit in side.found.items() if not hit)
    return Retrieval(
        ratio([each for own in cold.values() for each in own]),
        {project: ratio(cold[project]) for project in sorted(cold)},
        origins[True],
        origins[False],
        misses["cold"],
        misses["silent"],
        misses["different"],
    )
