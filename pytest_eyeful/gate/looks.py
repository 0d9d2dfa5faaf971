"""The order of a gate's reviews, and the counts after which it looks at them.

Workers load this to sort their items, so it imports no numpy.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping

from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Trial

FIRST_LOOK = 30


def subject_order(seed: str, projects: Mapping[str, str]) -> list[str]:
    """Shuffle so that every stretch holds each project's share. `projects` is by subject."""

    def key(*words: str) -> float:
        digest = hashlib.sha256("\n".join((seed, *words)).encode()).digest()
        return int.from_bytes(digest[:8]) / 2**64

    shuffled = sorted(projects, key=lambda subject: key("subject", subject))
    places = {
        subject: (rank + offset) / len(own)
        for project, own in grouped(shuffled, projects.__getitem__).items()
        for offset in [key("project", project)]
        for rank, subject in enumerate(own)
    }
    return sorted(places, key=lambda subject: (places[subject], subject))


def review_order(seed: str, trials: Iterable[Trial]) -> list[Trial]:
    """Put every subject's first run first, then every second run, and so on."""
    trials = list(trials)
    subjects = subject_order(seed, {trial.subject: trial.project for trial in trials})
    rank = {subject: place for place, subject in enumerate(subjects)}
    return sorted(trials, key=lambda trial: (trial.run, rank[trial.subject]))


def looks(subjects: int, reviews: int, deterministic: bool = False) -> tuple[int, ...]:
    """Return the review counts at which the gate checks."""
    if deterministic:
        return (reviews,)
    early = (-(-subjects * 2**step // 3**step) for step in range(1, 64))
    late = [*range(subjects, reviews, subjects), math.ceil(1.5 * subjects)]
    counts = {*(count for count in early if count >= FIRST_LOOK), *late}
    return (*sorted(count for count in counts if count < reviews), reviews)
