"""The reviewers' figures and differences, on a whole dataset and on each part of it."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.figures.measures import Result, estimate
from pytest_eyeful.figures.metrics import METRICS, PRECISION, RECALL
from pytest_eyeful.figures.pairs import Difference, all_pairs
from pytest_eyeful.figures.resampling import UNKNOWN, Estimate, Interval
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns, by_reviewer
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Record
from pytest_eyeful.report import formatting, variants
from pytest_eyeful.report.sections import Section
from pytest_eyeful.report.variants import FEWEST_COMPARED
from pytest_eyeful.store.records import fullest


def whole(section: Section) -> dict[str, Any]:
    return {
        "subjects": section.subjects,
        "rows": [_row(result, _measures(result)) for result in section.results],
        "pairs": list(map(_pair, section.comparisons)),
        "notes": [*section.main.notes, *section.pairs.notes],
    }


def parts(records: Sequence[Record]) -> list[dict[str, Any]]:
    """Split a dataset's records by project, by category, and by each group such as language."""
    stopped = {record.trial.reviewer for record in records if record.status == "unneeded"}
    needed = [record for record in records if record.status != "unneeded"]
    known = {s: fullest(own) for s, own in grouped(needed, lambda r: r.trial.subject).items()}
    members: dict[tuple[str, str], list[Record]] = {}
    for record in needed:
        for key, narrowed in _memberships(record, known[record.trial.subject]):
            members.setdefault(key, []).append(narrowed)
    sizes = {key: len({record.trial.subject for record in own}) for key, own in members.items()}
    # Parts of one size share their resamples, which are kept only briefly.
    made = {
        key: _part(key[0], members[key], sizes[key], stopped)
        for key in sorted(members, key=sizes.__getitem__)
        if sum(other[0] == key[0] for other in members) > 1
    }
    return [{"by": by, "name": name, **made[by, name]} for by, name in sorted(made)]


def _memberships(record: Record, known: Record) -> Iterator[tuple[tuple[str, str], Record]]:
    for key in (("project", record.trial.project), *known.groups.items()):
        yield key, record
    for name in {each.category for each in known.defects if each.counted and each.category}:
        defects = (replace(d, counted=d.counted and d.category == name) for d in record.defects)
        scores = {condition: replace(score, novel=0) for condition, score in record.scores.items()}
        yield ("category", name), replace(record, defects=tuple(defects), scores=scores)


def _part(by: str, records: list[Record], size: int, stopped: set[str]) -> dict[str, Any]:
    """Measure one part. With few subjects it gets no tests and no F1, which need resampling."""
    sides = list(by_reviewer(records))
    metrics = list(METRICS.values()) if size >= FEWEST_COMPARED else [PRECISION, RECALL]
    if by == "category":
        metrics = [RECALL]

    def shares(side: ReviewerRuns) -> dict[str, Any]:
        return {m.label: _share(estimate(m, list(side.counts.values()))) for m in metrics}

    rows = [_row(side, shares(side)) for side in sides]
    compared = (s for s in sides if s.reviewer not in stopped and size >= FEWEST_COMPARED)
    by_condition = grouped(compared, lambda side: side.condition)
    every = (pair for table in by_condition.values() for pair in all_pairs(table))
    pairs = list(filter(variants.is_worth_showing, every))
    notes = ["Among many parts, one will show a difference by chance."] if pairs else []
    if size < FEWEST_COMPARED:
        notes.append(f"With under {FEWEST_COMPARED} subjects, differences are not tested.")
    if any(pair.optimistic for pair in pairs):
        notes.append("With so few subjects, the intervals of differences are optimistic.")
    if by == "category":
        pairs = [replace(pair, precision=UNKNOWN, subjects_to_decide={}) for pair in pairs]
        notes.append("A category belongs to defects, so it has a recall and no precision.")
    notes += [f"{name} stopped early, so its figures are rough." for name in sorted(stopped)]
    return {"subjects": size, "rows": rows, "pairs": list(map(_pair, pairs)), "notes": notes}


def _row(whose: Result | ReviewerRuns, measures: dict[str, Any]) -> dict[str, Any]:
    return {"reviewer": whose.reviewer, "condition": whose.condition, "measures": measures}


def _measures(result: Result) -> dict[str, Any]:
    amounts = [("findings per clean subject", result.findings_per_clean_subject, ".1f", "")]
    if cost := result.cost:
        amounts += [
            ("cost", cost.usd_per_review, ".3g", "$"),
            ("tokens", cost.tokens_per_review, ",.0f", ""),
            ("seconds", cost.seconds_per_review, ".1f", ""),
        ]
    shares = {metric.label: _share(getattr(result, name)) for name, metric in METRICS.items()}
    return shares | {
        name: {"value": figure.value, "text": formatting.amount(figure, style, unit)}
        for name, figure, style, unit in amounts
        if figure.value is not None
    }


def _share(figure: Interval) -> dict[str, Any]:
    drawn = _drawn(figure, formatting.estimate(figure)) | {"share": True}
    if isinstance(figure, Estimate):
        drawn["fraction"] = formatting.fraction(figure)
    return drawn


def _drawn(figure: Interval, text: str) -> dict[str, Any]:
    return {"value": figure.value, "low": figure.low, "high": figure.high, "text": text}


def _pair(pair: Difference) -> dict[str, Any]:
    return {
        "a": pair.a,
        "b": pair.b,
        "condition": pair.condition,
        "precision": _drawn(pair.precision, formatting.points(pair.precision)),
        "recall": _drawn(pair.recall, formatting.points(pair.recall)),
        "leaders": variants.leaders(pair),
        "verdict": variants.verdict(pair),
        "mcnemar": variants.mcnemar(pair),
        "alone": [pair.mcnemar.only_a, pair.mcnemar.only_b],
    }
