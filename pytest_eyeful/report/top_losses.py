"""The few losses that best explain a drop, each with what the reviewer said before and after."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_eyeful.gate.comparison import BASELINE, Comparison
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Defect, Finding, Record
from pytest_eyeful.ratings import RANKS, rank_of
from pytest_eyeful.report import decisions
from pytest_eyeful.report.compared import Compared
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.text import one_line

MOST = 3
_LONGEST_QUOTE = 300


class TopLoss(NamedTuple):
    weight: tuple[float, int]
    """The share of runs that it concerns, and then its severity."""
    subject: str
    title: str
    what: str
    before: str
    after: str


def top_losses(
    summary: Summary, records: Sequence[Record], baseline: Sequence[Record]
) -> list[TopLoss]:
    """Let the metrics that fell take turns, and no subject come twice while others wait."""
    views = {"recall": _missed, "precision": _unconfirmed}
    ranked = [
        sorted(views[metric](comparison), key=lambda loss: loss.weight, reverse=True)
        for compared, metric in dict.fromkeys(_drops(summary))
        for comparison in compared.among(records, baseline)
    ]
    in_turn = dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*ranked))))
    firsts = (own[0] for own in grouped(in_turn, lambda loss: loss.subject).values())
    return list(dict.fromkeys([*firsts, *in_turn]))[:MOST]


def _drops(summary: Summary) -> Iterator[tuple[Compared, str]]:
    for each in (each for each in summary.decisions if not each and each.against == BASELINE):
        bounds = decisions.metrics(each)[::-1]
        fallen = [name for name, change in bounds if change.high < 0]
        fallen += ["precision"] * bool(each.false_alarms and each.false_alarms.low > 0)
        for name in fallen or [name for name, change in bounds if (change.value or 0) < 0]:
            yield Compared.by(each), name
    for shift in sorted(summary.shifts, key=lambda shift: shift.metric != "recall"):
        if shift.fell and shift.against == BASELINE:
            for name in ("recall", "precision") if shift.metric == "f1" else (shift.metric,):
                yield Compared.by(shift), name


def _missed(comparison: Comparison) -> Iterator[TopLoss]:
    now, then, condition = comparison.now, comparison.then, comparison.now.condition
    for lost in comparison.losses.missed:
        subject, number, defect = lost.subject, lost.number, lost.defect
        missing = [run for run in now.subjects[subject] if number not in run.score(condition).found]
        graded = (pair for run in then.subjects[subject] for pair in run.graded(condition))
        yield TopLoss(
            (lost.size, RANKS.get((defect.severity or "").lower(), 0)),
            subject,
            f"{now.reviewer} misses a defect in {subject}",
            f"{_placed(defect, defect.description)} ({lost.tally})",
            _quoted(next(finding for finding, grade in graded if number in grade.defects)),
            _nearest(comparison, missing, defect),
        )


def _unconfirmed(comparison: Comparison) -> Iterator[TopLoss]:
    """Yield one loss for each subject that has more of them. A reworded finding is no loss."""
    condition = comparison.now.condition
    for subject, added in itertools.groupby(comparison.losses.unconfirmed, lambda u: u.subject):
        now, then = comparison.now.subjects[subject], comparison.then.subjects[subject]
        ours, theirs = (
            [finding for run in runs for finding in run.false_alarms(condition).values()]
            for runs in (now, then)
        )
        if (rate := len(ours) / len(now)) <= (earlier_rate := len(theirs) / len(then)):
            continue
        texts = {one_line(finding.message) for finding in theirs}
        places, repeats = {f.place for f in theirs}, Counter(f.place for f in ours)
        new = max(
            (each.finding for each in added),
            key=lambda f: (
                one_line(f.message) not in texts,
                f.place not in places,
                repeats[f.place],
            ),
        )
        yield TopLoss(
            (rate - earlier_rate, rank_of(new) or 0),
            subject,
            f"{comparison.now.reviewer} has more unconfirmed findings in {subject}",
            f"{rate:.3g} in each review, was {earlier_rate:.3g}",
            _nearest(comparison, then, new),
            _quoted(new),
        )


def _nearest(comparison: Comparison, runs: list[Record], place: Defect | Finding) -> str:
    """Quote what these runs said closest to a place."""
    condition = comparison.now.condition
    said = [finding for run in runs for finding, _ in run.graded(condition)]
    if not said and all(run.status == "failed" for run in runs):
        return "the review failed."
    if not said:
        filtered = comparison.severity or comparison.confidence or condition != "none"
        return "no finding that this gate counts." if filtered else "no finding."
    nearest = min(
        said, key=lambda f: (f.path != place.path, abs((f.line or 0) - (place.line or 0)))
    )
    there = place.line and (nearest.path, nearest.line) == (place.path, place.line)
    return _quoted(nearest) if there else f"the nearest finding, {_quoted(nearest)}"


def _quoted(finding: Finding) -> str:
    return _placed(finding, f"“{one_line(finding.message, _LONGEST_QUOTE)}”")


def _placed(item: Defect | Finding, text: str) -> str:
    place = ":".join(str(part) for part in (item.path, item.line) if part)
    return one_line(text, _LONGEST_QUOTE + 2) + (f" at {one_line(place)}" if place else "")
