"""Chooses three sound functions to show beside each faulty one.

The nearest three would leave the defect in the middle of them, which is a clue too. So each
subject takes the three that best even out, over the suite, how often the defect has each rank.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tools.suite import shapes
from tools.suite.audit import Numbers, ranks
from tools.suite.functions import Function
from tools.suite.project import Project
from tools.suite.recipes import Member

DECOYS = 3
_NEAREST = 14
_LARGER = 7
_MOST_USES = 3
_ROUNDS = 8
_OTHER_FILE = 0.12
"""How much less alike a function in another file counts as being."""
_SCATTER = 12.0
"""The cost of each further file in a change, against that of uneven ranks."""

Key = tuple[str, str, str]


@dataclass(frozen=True)
class Options:
    """The ways to show one defect."""

    members: list[Member]
    """The faulty function, then those that could stand beside it."""
    keys: list[Key]
    groups: Numbers
    """Rows of four indices into `members`. Each starts with 0."""
    skews: Numbers
    files: Numbers


def key_of(project: Project, path: str, name: str) -> Key:
    return project.name, project.portable(path), name


def options(project: Project, head: str, faulty: Member) -> Options | None:
    @functools.cache
    def measure(member: Member) -> Numbers:
        return shapes.own(
            project, head, member.function, member.base[1].text if member.base else ""
        )

    def difference(member: Member) -> float:
        apart = _OTHER_FILE if member.function.path != faulty.function.path else 0.0
        return float(abs(measure(member) - target).mean()) + apart

    target = measure(faulty)
    others = (each for each in project.functions(head) if each != faulty.function)
    ranked = sorted(_members(project, head, others, edited=bool(faulty.base)), key=difference)
    trusted = (each for each in ranked if _has_lasted(project, head, each.function))
    members = [faulty, *itertools.islice(trusted, _NEAREST)]
    # Bugs tend to sit in the largest functions, so larger ones must be among the choices.
    larger = (each for each in ranked if measure(each).sum() > target.sum() and each not in members)
    trusted = (each for each in larger if _has_lasted(project, head, each.function))
    members += list(itertools.islice(trusted, _LARGER))
    if len(members) <= DECOYS:
        return None
    groups = np.array([(0, *rest) for rest in itertools.combinations(range(1, len(members)), 3)])
    functions = [member.function for member in members]
    features = shapes.matched(functions, np.array(list(map(measure, members))), groups)
    paths = [function.path for function in functions]
    files = np.array([len({paths[index] for index in group}) for group in groups])
    keys = [key_of(project, function.path, function.name) for function in functions]
    return Options(members, keys, groups, skew(features), files)


def skew(features: Numbers) -> Numbers:
    """How far each group is from one in which the defect is like any other member."""
    spread = features.std(axis=1) + 0.05
    lead = (features[:, 0] - features.mean(axis=1)) / spread
    uneven = ranks(features) - 1 / features.shape[1]
    return np.hstack([uneven.reshape(len(features), -1), lead / 2]).astype(np.float32)


def choose(
    all_options: Sequence[Options], settled: Numbers, uses: Counter[Key]
) -> list[list[Member] | None]:
    """Each defect with its decoys, or None where too few are left.

    `settled` is the summed skew of the subjects that stay as they are, and `uses` counts their
    decoys.
    """
    total, uses = settled.copy(), uses.copy()
    chosen: list[int | None] = [None] * len(all_options)

    def count(one: Options, group: int | None, sign: int) -> None:
        if group is not None:
            total[:] += sign * one.skews[group]
            for index in one.groups[group][1:]:
                uses[one.keys[index]] += sign

    # Those with the fewest ways choose first.
    order = sorted(range(len(all_options)), key=lambda index: len(all_options[index].groups))
    for index in order * _ROUNDS:
        one = all_options[index]
        count(one, chosen[index], -1)
        used = np.array([uses[key] for key in one.keys])[one.groups[:, 1:]]
        costs = ((total + one.skews) ** 2).sum(axis=1) + _SCATTER * one.files + used.sum(axis=1)
        costs[used.max(axis=1) >= _MOST_USES] = np.inf
        chosen[index] = int(costs.argmin()) if np.isfinite(costs.min()) else None
        count(one, chosen[index], 1)
    return [
        None if group is None else [one.members[index] for index in one.groups[group]]
        for one, group in zip(all_options, chosen, strict=True)
    ]


def _members(
    project: Project, head: str, functions: Iterator[Function], *, edited: bool
) -> Iterator[Member]:
    for function in functions:
        if not edited:
            if function.removable and function.end_line > function.line:
                yield Member(function)
        elif _has_lasted(project, head, function) and (
            base := next(project.earlier_texts(head, function), None)
        ):
            yield Member(function, base)


def _has_lasted(project: Project, head: str, function: Function) -> bool:
    """Whether no later release edits it, and two releases at least have left it alone."""
    start = min(head, project.versions[-3:][0], key=project.versions.index)
    then = project.find(start, function.path, function.name)
    return bool(then and not any(project.later_edits(start, then)))
