"""The few losses that best explain a drop, each with what the reviewer said before and after."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_eyeful.model import Condition, Defect, Finding, Record
from pytest_eyeful.report import decisions
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.stats import severity
from pytest_eyeful.text import count, one_line

MOST = 3
_LONGEST_QUOTE = 300


class Loss(NamedTuple):
    weight: tuple[float, int]
    """The share of runs that it concerns, and then its severity."""
    subject: str
    title: str
    what: str
    before: str
    after: str


class _Drop(NamedTuple):
    dataset: str
    reviewer: str
    condition: Condition
    severity: str | None
    metric: str


def most_telling(
    summary: Summary, records: Sequence[Record], baseline: Sequence[Record]
) -> list[Loss]:
    """The metrics that fell take turns, and no subject comes twice while others wait."""
    ranked = [
        sorted(_losses(drop, records, baseline), key=lambda loss: loss.weight, reverse=True)
        for drop in dict.fromkeys(_drops(summary))
    ]
    in_turn = dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*ranked))))
    firsts: dict[str, Loss] = {}
    for loss in in_turn:
        firsts.setdefault(loss.subject, loss)
    return list(dict.fromkeys([*firsts.values(), *in_turn]))[:MOST]


def _drops(summary: Summary) -> Iterator[_Drop]:
    for each in (each for each in summary.decisions if not each.not_worse):
        bounds = decisions.metrics(each)[::-1]
        fallen = [name for name, change in bounds if change.high < 0]
        for name in fallen or [name for name, change in bounds if (change.value or 0) < 0]:
            yield _Drop(each.dataset, each.reviewer, each.condition, each.severity, name)
    shifts = [shift for gate in summary.gates for shift in gate.shifts]
    for shift in sorted(shifts, key=lambda shift: shift.metric != "recall"):
        if shift.fell and shift.against == "the baseline":
            for name in ("recall", "precision") if shift.metric == "f1" else (shift.metric,):
                yield _Drop(shift.dataset, shift.reviewer, shift.condition, None, name)


def _losses(drop: _Drop, records: Sequence[Record], baseline: Sequence[Record]) -> Iterator[Loss]:
    earlier = _by_subject(drop, baseline)
    find = _missed if drop.metric == "recall" else _unconfirmed
    for key, now in _by_subject(drop, records).items():
        if then := earlier.get(key):
            yield from find(drop, now, then)


def _by_subject(drop: _Drop, records: Sequence[Record]) -> dict[tuple[str, str], list[Record]]:
    subjects: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        trial = record.trial
        if record.measured and (trial.dataset, trial.reviewer) == (drop.dataset, drop.reviewer):
            if drop.severity:
                record = severity.at_least(drop.severity, drop.condition, record)
            subjects.setdefault((trial.rule, trial.subject), []).append(record)
    return subjects


def _missed(drop: _Drop, now: list[Record], then: list[Record]) -> Iterator[Loss]:
    subject, condition = now[0].trial.subject, drop.condition
    for index, defect in enumerate(now[0].defects):
        missing = [run for run in now if index not in run.score(condition).found]
        finding = [run for run in then if index in run.score(condition).found]
        hits = len(now) - len(missing)
        if defect.counted and (share := len(finding) / len(then) - hits / len(now)) > 0:
            said = (f for run in finding for f, g in run.graded(condition) if index in g.defects)
            yield Loss(
                (share, severity.RANKS.get((defect.severity or "").lower(), 0)),
                subject,
                f"{drop.reviewer} misses a defect in {subject}",
                f"{_placed(defect, defect.description)} (found in {hits} of "
                f"{count(len(now), 'run')}, was {len(finding)} of {len(then)})",
                _quoted(next(said)),
                _nearest(drop, missing, defect),
            )


def _unconfirmed(drop: _Drop, now: list[Record], then: list[Record]) -> Iterator[Loss]:
    """One loss for a subject that has more of them. Rewording an old finding is no loss."""
    ours, theirs = (
        [f for run in runs for f, g in run.graded(drop.condition) if g.weight and not g.valid]
        for runs in (now, then)
    )
    if (rate := len(ours) / len(now)) <= (earlier_rate := len(theirs) / len(then)):
        return
    texts = {one_line(finding.message) for finding in theirs}
    places, repeats = {f.place for f in theirs}, Counter(f.place for f in ours)
    new = max(
        ours,
        key=lambda f: (one_line(f.message) not in texts, f.place not in places, repeats[f.place]),
    )
    subject = now[0].trial.subject
    yield Loss(
        (rate - earlier_rate, severity.rank_of(new) or 0),
        subject,
        f"{drop.reviewer} has more unconfirmed findings in {subject}",
        f"{rate:.3g} in each review, was {earlier_rate:.3g}",
        _nearest(drop, then, new),
        _quoted(new),
    )


def _nearest(drop: _Drop, runs: list[Record], place: Defect | Finding) -> str:
    """What these runs said closest to a place."""
    said = [finding for run in runs for finding, _ in run.graded(drop.condition)]
    if not said and all(run.status == "failed" for run in runs):
        return "the review failed."
    if not said:
        filtered = drop.severity or drop.condition != "none"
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
