"""Measures a judge, and a measure of similarity, against labels."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.figures import agreement
from pytest_eyeful.figures.resampling import Interval
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.scoring.judges.lexical import Lexical
from pytest_eyeful.scoring.judges.pairs import Pair
from pytest_eyeful.scoring.judges.position import is_near, too_far
from pytest_eyeful.scoring.protocol import Judge, ask
from pytest_eyeful.similarity.measures import Similarity, Words

_GRID = [step / 100 for step in range(100)]


class JudgedPair(NamedTuple):
    label: Pair
    finding: Finding | None
    """The one that the judge matched, or else the one that it should have."""
    verdict: Verdict


def decide(judge: Judge, labels: Iterable[Pair]) -> Iterator[JudgedPair]:
    """Judge each label, and leave out those on which the judge gives no usable answer.

    As in a run, a finding is set against all the defects of its group at once.
    """
    for _, neighbours in groupby(labels, lambda label: label.group):
        group, verdicts = list(neighbours), dict[tuple[Finding, Defect], Verdict]()
        for finding in dict.fromkeys(each for label in group for each in label.findings):
            defects = list({label.defect: None for label in group if finding in label.findings})
            with contextlib.suppress(Unreadable):
                for defect, verdict in zip(defects, ask(judge, finding, defects), strict=True):
                    verdicts[finding, defect] = verdict
        for label in group:
            if all((each, label.defect) in verdicts for each in label.findings):
                yield _decision(label, {f: verdicts[f, label.defect] for f in label.findings})


def _decision(label: Pair, verdicts: dict[Finding, Verdict]) -> JudgedPair:
    matches = [finding for finding, verdict in verdicts.items() if verdict.match]
    best = max(matches, key=lambda finding: verdicts[finding].strength, default=label.match)
    return JudgedPair(label, best, verdicts[best] if best else Verdict(False))


def confusion(decisions: Iterable[JudgedPair]) -> agreement.Confusion:
    return agreement.confusion((each.verdict.match, bool(each.label.match)) for each in decisions)


def kappa(decisions: Iterable[JudgedPair]) -> Interval:
    """Compute Cohen's kappa between labels and whether the judge found a match for each."""
    return agreement.kappa(map(confusion, grouped(decisions, lambda d: d.label.group).values()))


def worst(decisions: Iterable[JudgedPair], match: bool) -> list[JudgedPair]:
    """List the wrong matches, or misses, that the judge was surest of, one for each defect."""
    wrong = [each for each in decisions if each.verdict.match == match != bool(each.label.match)]
    wrong.sort(key=lambda decision: decision.verdict.strength, reverse=match)
    first = {decision.label.defect: decision for decision in reversed(wrong)}
    return [decision for decision in wrong if first[decision.label.defect] is decision]


class Thresholds:
    """What a floor or a threshold of similarity would do. It goes without the code."""

    def __init__(self, measure: Similarity, labels: Sequence[Pair]) -> None:
        self._best: list[tuple[Pair, float]] = []
        # For each pair, and each match, the highest floor that lets it reach the model.
        self._pairs: list[float] = []
        self._matches: list[float] = []
        for label in labels:
            findings, defect = label.findings, label.defect
            alike = measure.to_each(defect.description, [each.message for each in findings])
            floors = [
                math.inf if is_near(finding, defect) else each
                for finding, each in zip(findings, alike, strict=True)
            ]
            # A threshold on words goes to the lexical judge, which has a score of its own.
            scores = (
                [Lexical().compare(each, defect).strength for each in findings]
                if isinstance(measure, Words)
                else [a for f, a in zip(findings, alike, strict=True) if not too_far(f, defect)]
            )
            self._best.append((label, max(scores, default=-1)))
            self._pairs += floors
            if label.match and label.match in findings:
                self._matches.append(floors[findings.index(label.match)])

    @property
    def matches(self) -> int:
        return len(self._matches)

    def matches_kept(self, floor: float) -> float:
        return sum(each >= floor for each in self._matches) / self.matches

    def pairs_dropped(self, floor: float) -> float:
        return sum(each < floor for each in self._pairs) / len(self._pairs)

    def decided(self, threshold: float) -> list[JudgedPair]:
        return [JudgedPair(label, None, Verdict(alike >= threshold)) for label, alike in self._best]

    def highest_safe_floor(self) -> float:
        return max((each for each in _GRID if self.matches_kept(each) == 1), default=0)

    def best_threshold(self) -> float:
        return max(_GRID, key=lambda threshold: confusion(self.decided(threshold)).kappa or 0)
