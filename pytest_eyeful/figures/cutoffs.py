"""What a reviewer would score if it posted only the findings that it rates highest."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, sub
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from pytest_eyeful.figures.metrics import PRECISION, RECALL, Counts
from pytest_eyeful.figures.resampling import Estimate, Interval, bootstraps, ratio_given, share
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.figures.severity import Whole
from pytest_eyeful.model import Condition, Finding, Record
from pytest_eyeful.ratings import LEVELS, RANKS, rank_of

Scale = Literal["severity", "confidence"]
_MOST_CONFIDENCES = 20


class Level(NamedTuple):
    """The lowest rating that is posted."""

    by: Scale
    at: str | float

    @property
    def height(self) -> float:
        return RANKS[self.at] if isinstance(self.at, str) else self.at

    def rating(self, finding: Finding) -> float:
        """Place a finding on this scale. An unrated one is above every level, so it stays."""
        given = rank_of(finding) if self.by == "severity" else finding.confidence
        return math.inf if given is None else given


class Cutoff(Struct, frozen=True):
    by: Scale
    at: str | float
    precision: Estimate
    recall: Estimate
    recall_per_run: Estimate
    false_alarms: Interval
    """The unconfirmed findings of one review."""


class Posted(NamedTuple):
    """What each subject counts at one level."""

    level: Level
    totals: list[Counts]
    """Every run is counted on its own."""
    recalls: list[tuple[int, int]]
    """The defects that enough of the runs find, and the known ones. One run needs none."""
    runs: list[int]

    def measured(self) -> Cutoff:
        alarms = [(c.reported - c.valid, n) for c, n in zip(self.totals, self.runs, strict=True)]
        valid, found = (list(map(each.terms, self.totals)) for each in (PRECISION, RECALL))
        pairs = [valid, self.recalls or found, found]
        *spreads, false_alarms = bootstraps([*pairs, alarms], share)
        precision, recall, recall_per_run = map(ratio_given, pairs, spreads)
        return Cutoff(*self.level, precision, recall, recall_per_run, false_alarms)


def levels_of(side: ReviewerRuns) -> Iterator[Level]:
    """Yield the ratings that the reviewer gave, from the lowest, which leaves out nothing."""
    findings = [said for record in side.records for said, _ in record.graded(side.condition)]
    ranks = {rank for finding in findings if (rank := rank_of(finding)) is not None}
    yield from (Level("severity", LEVELS[rank]) for rank in sorted(ranks))
    given = sorted(finding.confidence for finding in findings if finding.confidence is not None)
    if len(set(given)) > _MOST_CONFIDENCES:
        spaced = given[:: math.ceil(len(given) / _MOST_CONFIDENCES)]
        given = [math.floor(round(100 * each, 9)) / 100 for each in spaced]
    yield from (Level("confidence", each) for each in sorted(set(given)))


def sweep(side: ReviewerRuns, levels: Sequence[Level] = ()) -> Iterator[Posted]:
    """Count the reviews at each of `levels`, which rise, or else at each that the reviewer gave."""
    for _, scale in itertools.groupby(levels or levels_of(side), lambda level: level.by):
        yield from _up(side, list(scale))


def _up(side: ReviewerRuns, levels: Sequence[Level]) -> Iterator[Posted]:
    """Go up one scale. A review is counted again only at a level where it loses a finding."""
    changes = np.zeros((len(levels), len(side.subjects), len(Counts._fields)), dtype=int)
    finding_less: list[list[Record]] = [[] for _ in levels]
    by_quorum = dict(side.counts) if side.runs > 1 else {}
    for row, runs in enumerate(side.subjects.values()):
        for run in runs:
            counted, found = side.counts_of(run), _found(run, side.condition)
            for place, cut in _cuts(run, side.condition, levels):
                changes[place, row] += list(map(sub, now := side.counts_of(cut), counted))
                if by_quorum and (left := _found(cut, side.condition)) != found:
                    finding_less[place].append(cut)
                    found = left
                counted = now
    totals = changes.cumsum(axis=0) + np.reshape(list(side.totals.values()), changes.shape[1:])
    sizes = list(map(len, side.subjects.values()))
    records = {record.trial: record for record in side.records}
    for level, own, cuts in zip(levels, totals, finding_less, strict=True):
        records |= {cut.trial: cut for cut in cuts}
        if moved := {cut.trial.subject for cut in cuts}:
            theirs = [record for record in records.values() if record.trial.subject in moved]
            by_quorum |= replace(side, records=theirs).counts
        recalls = list(map(RECALL.terms, by_quorum.values()))
        yield Posted(level, list(map(Counts._make, own.tolist())), recalls, sizes)


def _cuts(
    run: Record, condition: Condition, levels: Sequence[Level]
) -> Iterator[tuple[int, Record]]:
    """Yield the place of each level that takes findings from a review, and what it leaves."""
    review = Whole(run, condition)
    ratings = (levels[0].rating(finding) for finding, _ in review.graded)
    goes_at = [bisect.bisect_right(levels, each, key=attrgetter("height")) for each in ratings]
    for place in sorted(set(goes_at) - {len(levels)}):
        kept = [pair for pair, goes in zip(review.graded, goes_at, strict=True) if goes > place]
        yield place, review.with_only(kept)


def _found(run: Record, condition: Condition) -> tuple[frozenset[int], int]:
    score = run.score(condition)
    return score.found, score.novel
