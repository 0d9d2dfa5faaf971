"""Chooses the part of a benchmark that its `language` and `sample` ask for."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from pytest_eyeful.errors import EyefulError, one_of
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources


class _Listed(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def project(self) -> str: ...


_Entry = TypeVar("_Entry", bound=_Listed)


def sampled(
    name: str,
    rule: str,
    entries: Callable[[Sources], Iterable[Entry]],
    language: str | None,
    sample: int | None,
) -> Dataset:
    """Make a dataset of those `entries`, each of which has its language among its groups."""
    check_sample(sample)

    def chosen(sources: Sources) -> Sequence[Entry]:
        listed = list(entries(sources))
        if language is not None:
            one_of("language", language, *sorted({each.groups["language"] for each in listed}))
        own = [each for each in listed if language in (None, each.groups["language"])]
        return spread(own, sample)

    return Dataset(name if language is None else f"{name}-{language}", rule, chosen)


def check_sample(sample: int | None) -> None:
    if sample is not None and (type(sample) is not int or sample < 1):
        raise EyefulError(f"sample={sample!r} is no number of subjects. Use 1 or more.")


def spread(entries: Sequence[_Entry], size: int | None) -> list[_Entry]:
    """Take a sample, in the order of `entries`. A larger sample holds a smaller one."""
    if size and size > len(entries):
        raise EyefulError(f"sample={size} is more than the {len(entries)} subjects there are.")
    chosen = {entry.id for entry in in_turn(entries)[:size]}
    return [entry for entry in entries if entry.id in chosen]


def in_turn(entries: Sequence[_Entry]) -> list[_Entry]:
    """Take one of each project in turn, by a hash."""
    by_hash = sorted(entries, key=lambda entry: hashlib.sha256(entry.id.encode()).digest())
    taken: Counter[str] = Counter()
    turns = {}
    for entry in by_hash:
        turns[entry.id] = taken[entry.project]
        taken[entry.project] += 1
    return sorted(by_hash, key=lambda entry: turns[entry.id])
