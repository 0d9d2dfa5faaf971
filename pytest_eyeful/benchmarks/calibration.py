"""Measures a judge, and a measure of similarity, against labels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Verdict
from pytest_eyeful.scoring.judges.labels import Label
from pytest_eyeful.scoring.protocol import Judge, ask
from pytest_eyeful.similarity.measures import Similarity
from pytest_eyeful.stats import agreement
from pytest_eyeful.stats.resampling import Interval

_GRID = [step / 100 for step in range(100)]


class Decision(NamedTuple):
    label: Label
    finding: Finding | None
    """The one that the judge matched, or else the one that it should have."""
    verdict: Verdict


def decide(judge: Judge, labels: Iterable[Label]) -> Iterator[Decision]:
    """A label on which the judge gives no usable answer is left out."""
    for label in labels:
        try:
            verdicts = {each: ask(judge, each, [label.defect])[0] for each in label.findings}
        except Unreadable:
            continue
        matches = [finding for finding, verdict in verdicts.items() if verdict.match]
        best = max(matches, key=lambda finding: verdicts[finding].strength, default=label.match)
        yield Decision(label, best, verdicts[best] if best else Verdict(False))


def kappa(decided: Iterable[tuple[Label, bool]]) -> Interval:
    """Of labels, each with whether the judge found a match."""
    groups: dict[str, list[tuple[bool, bool]]] = {}
    for label, found in decided:
        groups.setdefault(label.group, []).append((found, bool(label.match)))
    return agreement.kappa(agreement.confusion(groups[name]) for name in sorted(groups))


def worst(decisions: Iterable[Decision], match: bool) -> list[Decision]:
    """The wrong matches, or wrong misses, that the judge was surest of. One for each defect."""
    wrong = [each for each in decisions if each.verdict.match == match != bool(each.label.match)]
    wrong.sort(key=lambda decision: decision.verdict.strength, reverse=match)
    first = {decision.label.defect: decision for decision in reversed(wrong)}
    return [decision for decision in wrong if first[decision.label.defect] is decision]


class Thresholds:
    """What a floor or a threshold of similarity would do to some labels."""

    def __init__(self, measure: Similarity, labels: Sequence[Label]) -> None:
        self._alike = [
            (label, measure.to_each(label.defect.description, [f.message for f in label.findings]))
            for label in labels
        ]

    def matches_kept(self, floor: float) -> float:
        matches = [alike[x.findings.index(x.match)] for x, alike in self._alike if x.match]
        return sum(each >= floor for each in matches) / len(matches)

    def calls_saved(self, floor: float) -> float:
        calls = [each for _, alike in self._alike for each in alike]
        return sum(each < floor for each in calls) / len(calls)

    def decided(self, threshold: float) -> list[tuple[Label, bool]]:
        return [(label, max(alike, default=-1) >= threshold) for label, alike in self._alike]

    def highest_safe_floor(self) -> float:
        return max((each for each in _GRID if self.matches_kept(each) == 1), default=0)

    def best_threshold(self) -> float:
        def kappa_at(threshold: float) -> float:
            decided = ((found, bool(label.match)) for label, found in self.decided(threshold))
            return agreement.kappa([agreement.confusion(decided)]).value or 0

        return max(_GRID, key=kappa_at)
