"""All that differs between a reviewer and what it was compared with, subject by subject."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pytest_eyeful.model import Condition, Finding, Record, Series
from pytest_eyeful.report.page.subjects import Reviewed
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.stats.severity import at_least
from pytest_eyeful.text import one_line

BASELINE = "the baseline"


class Pair(NamedTuple):
    dataset: str
    reviewer: str
    against: str = BASELINE
    condition: Condition = "none"
    severity: str | None = None


def compared(summary: Summary, subjects: Sequence[Reviewed]) -> list[dict[str, Any]]:
    """What the gates compared, failures first, and then the rest of the baseline's reviewers."""
    series: dict[Series, list[tuple[int, Reviewed]]] = {}
    for number, subject in enumerate(subjects):
        for key in dict.fromkeys(record.trial.series for record in subject.records):
            series.setdefault(key, []).append((number, subject))
    pairs = _gated(summary)
    seen = {(pair.dataset, pair.reviewer) for pair in pairs if pair.against == BASELINE}
    pairs += [Pair(dataset, name) for dataset, _, name in series if (dataset, name) not in seen]
    comparisons = (
        _comparison(pair, rule, own)
        for pair in dict.fromkeys(pairs)
        for (dataset, rule, name), own in series.items()
        if (dataset, name) == (pair.dataset, pair.reviewer)
    )
    return [each for each in comparisons if each["subjects"]]


def _gated(summary: Summary) -> list[Pair]:
    asked = [
        (each.not_worse, Pair(each.dataset, each.reviewer, BASELINE, each.condition, each.severity))
        for each in summary.decisions
    ]
    asked += [
        (gate.outcome != "failed", Pair(each.dataset, each.reviewer, each.against, each.condition))
        for gate in summary.gates
        for each in gate.shifts
    ]
    return [pair for _, pair in sorted(asked, key=lambda each: each[0])]


def _comparison(pair: Pair, rule: str, subjects: list[tuple[int, Reviewed]]) -> dict[str, Any]:
    changes: list[dict[str, Any]] = []
    shared = 0
    for number, subject in subjects:
        now = _runs(subject.records, pair.reviewer)
        if pair.against == BASELINE:
            then = _runs(subject.baseline, pair.reviewer)
        else:
            then = _runs(subject.records, pair.against)
        if now and then:
            shared += 1
            own = (*_defects(pair, now, then), *_unconfirmed(pair, now, then))
            changes += (change | {"subject": number} for change in own)
    changes.sort(key=lambda change: -change.get("size", 0))
    counts = {"subjects": shared, "uncompared": len(subjects) - shared}
    return {**pair._asdict(), "rule": rule, **counts, "changes": changes}


def _runs(records: list[Record], reviewer: str) -> list[Record]:
    return [record for record in records if record.trial.reviewer == reviewer and record.measured]


def _as_gated(pair: Pair, record: Record) -> Record:
    return at_least(pair.severity, pair.condition, record) if pair.severity else record


def _defects(pair: Pair, now: list[Record], then: list[Record]) -> Iterator[dict[str, Any]]:
    """Those that a smaller or a larger share of the runs finds."""
    found_now, found_then = (
        Counter(index for run in runs for index in _as_gated(pair, run).score(pair.condition).found)
        for runs in (now, then)
    )
    for index, defect in enumerate(now[0].defects):
        gain = found_now[index] / len(now) - found_then[index] / len(then)
        if defect.counted and gain:
            yield {
                "kind": "gained" if gain > 0 else "lost",
                "defect": index,
                "size": abs(gain),
                "now": (found_now[index], len(now)),
                "then": (found_then[index], len(then)),
            }


def _unconfirmed(pair: Pair, now: list[Record], then: list[Record]) -> Iterator[dict[str, Any]]:
    ours, theirs = _invalid(pair, now), _invalid(pair, then)
    for kind, side, other in (("new", ours, theirs), ("gone", theirs, ours)):
        for wording, (run, index) in side.items():
            if wording not in other:
                yield {"kind": kind, "run": run, "finding": index}


def _invalid(pair: Pair, runs: list[Record]) -> dict[tuple[str, str, int], tuple[int, int]]:
    """Each invalid finding's first run, and its index there. A repeat within a run counts apart."""
    first: dict[tuple[str, str, int], tuple[int, int]] = {}
    for run in runs:
        findings: Sequence[Finding] = run.review.findings if run.review else ()
        repeats: Counter[tuple[str, str]] = Counter()
        for finding, grade in _as_gated(pair, run).graded(pair.condition):
            if grade.weight and not grade.valid:
                said = finding.place, one_line(finding.message)  # as a baseline may have cut it
                repeats[said] += 1
                index = next(n for n, each in enumerate(findings) if each is finding)
                first.setdefault((*said, repeats[said]), (run.trial.run, index))
    return first
