"""Measures a judge, and a measure of similarity, against labels."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.figures import agreement
from pytest_eyeful.figures.resampling import Interval
from pytest_eyeful.model import Finding, Verdict
from pytest_eyeful.scoring.judges.lexical import Lexical
from pytest_eyeful.scoring.judges.pairs import Pair
from pytest_eyeful.scoring.judges.position import is_inside, too_far
from pytest_eyeful.scoring.protocol import Judge, ask, ask_ahead
from pytest_eyeful.similarity.measures import Similarity, Words

_GRID = [step / 100 for step in range(100)]


class JudgedPair(NamedTuple):
    label: Pair
    finding: Finding | None
    """The one that the judge matched, or else the one that it should have."""
    verdict: Verdict


def decide(judge: Judge, labels: Iterable[Pair]) -> Iterator[JudgedPair]:
    """Judge each label, and leave out those on which the judge gives no usable answer."""
    for _, neighbours in groupby(labels, lambda label: label.group):
        group = list(neighbours)
        ask_ahead(judge, ((each, label.defect) for label in group for each in label.findings))
        for label in group:
            with contextlib.suppress(Unreadable):
                yield _decision(judge, label)


def _decision(judge: Judge, label: Pair) -> JudgedPair:
    verdicts = {each: ask(judge, each, [label.defect])[0] for each in label.findings}
    matches = [finding for finding, verdict in verdicts.items() if verdict.match]
    best = max(matches, key=lambda finding: verdicts[finding].strength, default=label.match)
    return JudgedPair(label, best, verdicts[best] if best else Verdict(False))


def kappa(decided: Iterable[tuple[Pair, bool]]) -> Interval:
    """Compute Cohen's kappa between labels and whether the judge found a match for each."""
    groups: dict[str, list[tuple[bool, bool]]] = {}
    for label, found in decided:
        groups.setdefault(label.group, []).append((found, bool(label.match)))
    return agreement.kappa(agreement.confusion(groups[name]) for name in sorted(groups))


def worst(decisions: Iterable[JudgedPair], match: bool) -> list[JudgedPair]:
    """List the wrong matches, or misses, that the judge was surest of, one for each defect."""
    wrong = [each for each in decisions if each.verdict.match == match != bool(each.label.match)]
    wrong.sort(key=lambda decision: decision.verdict.strength, reverse=match)
    first = {decision.label.defect: decision for decision in reversed(wrong)}
    return [decision for decision in wrong if first[decision.label.defect] is decision]


class Thresholds:
    """What a floor or a threshold of similarity would do, behind the position gate."""

    def __init__(self, measure: Similarity, labels: Sequence[Pair]) -> None:
        self._best: list[tuple[Pair, float]] = []
        # For each call, and each match, the highest floor that lets it reach the model.
        self._calls: list[float] = []
        self._matches: list[float] = []
        for label in labels:
            near = [each for each in label.findings if not too_far(each, label.defect)]
            alike = measure.to_each(label.defect.description, [each.message for each in near])
            floors = [
                math.inf if is_inside(finding, label.defect) else each
                for finding, each in zip(near, alike, strict=True)
            ]
            # A threshold on words goes to the lexical judge, which has a score of its own.
            scores = (
                [Lexical().compare(each, label.defect).strength for each in near]
                if isinstance(measure, Words)
                else alike
            )
            self._best.append((label, max(scores, default=-1)))
            self._calls += floors
            if label.match and label.match in near:
                self._matches.append(floors[near.index(label.match)])

    @property
    def matches(self) -> int:
        return len(self._matches)

    def matches_kept(self, floor: float) -> float:
        return sum(each >= floor for each in self._matches) / self.matches

    def calls_saved(self, floor: float) -> float:
        return sum(each < floor for each in self._calls) / len(self._calls)

    def decided(self, threshold: float) -> list[tuple[Pair, bool]]:
        return [(label, alike >= threshold) for label, alike in self._best]

    def highest_safe_floor(self) -> float:
        return max((each for each in _GRID if self.matches_kept(each) == 1), default=0)

    def best_threshold(self) -> float:
        def kappa_at(threshold: float) -> float:
            decided = ((found, bool(label.match)) for label, found in self.decided(threshold))
            return agreement.confusion(decided).kappa or 0

        return max(_GRID, key=kappa_at)
