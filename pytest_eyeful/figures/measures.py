"""What is measured of one reviewer on one dataset."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from msgspec import Struct, field

from pytest_eyeful.figures.cost import Cost, cost_of
from pytest_eyeful.figures.cutoffs import Cutoff, sweep
from pytest_eyeful.figures.execution import Execution, execution_of
from pytest_eyeful.figures.metrics import METRICS, PRECISION, RECALL, Counts, Figures, Metric
from pytest_eyeful.figures.resampling import (
    FEW_SUBJECTS,
    Estimate,
    Interval,
    bootstrap,
    ratio,
    share,
)
from pytest_eyeful.figures.retrieval import Retrieval, retrieval_of
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.model import Condition, Identity
from pytest_eyeful.ratings import LEVELS, rank_of


class Reviews(Struct, frozen=True):
    planned: int
    scored: int
    failed: int
    excluded: int
    errors: int
    missing: int
    unneeded: int
    """These came after the point at which the gates had decided."""


class Result(Figures[Estimate], frozen=True, omit_defaults=True, kw_only=True):
    dataset: str
    reviewer: str
    condition: Condition
    scorer: str
    judge: str | None
    subjects: int
    runs: int
    reviews: Reviews
    recall_per_run: Estimate
    """The share of defects that one review finds. `recall` goes by the quorum of runs."""
    findings_per_clean_subject: Interval
    unconfirmed: int
    refuted: int
    """This and `unconfirmed` divide the findings that count against precision."""
    recall_by_category: dict[str, Estimate]
    recall_by_project: dict[str, Estimate]
    subjects_by_project: dict[str, int]
    categories_found: int
    remarks: list[str]
    cost: Cost | None
    cutoffs: list[Cutoff]
    judge_model: str | None = None
    verifiable_rate: Estimate | None = None
    verification_loss: Estimate | None = None
    execution: Execution | None = None
    retrieval: Retrieval | None = None
    recall_by_group: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    """It goes by what the dataset says of its defects and subjects, such as their language."""
    precision_by_severity: dict[str, Estimate] = field(default_factory=dict)
    """It goes by the reviewer's own rating, highest first, and is empty if none is rated."""
    optimistic: bool = False
    """Whether it comes from the data that thresholds are chosen on."""


def measure(planned: ReviewerRuns) -> Result:
    side = planned.needed
    counts = list(side.counts.values())
    statuses = Counter(record.status for record in planned.records)
    projects = {record.trial.subject: record.trial.project for record in side.records}
    categories = _recall_by(side, lambda subject, index: side.defect(subject, index).category)
    clean = [
        (side.counts[subject].reported, scored)
        for subject, runs in side.subjects.items()
        if not any(defect.counted for defect in runs[0].defects)
        and (scored := sum(run.status == "scored" for run in runs))
    ]
    figures: dict[str, Any] = {name: estimate(metric, counts) for name, metric in METRICS.items()}
    scores = (run.score(side.condition) for runs in side.subjects.values() for run in runs)
    refuted = sum(grade.weight for score in scores for grade in score.grades if grade.refuted)
    verifiable_rate, loss, execution = execution_of(side)
    return Result(
        dataset=side.dataset,
        reviewer=side.reviewer,
        condition=side.condition,
        scorer=side.rule,
        judge=next((judge.name for judge in identities(side, "judge")), None),
        judge_model=next((judge.model for judge in identities(side, "judge")), None),
        subjects=len(projects),
        runs=side.runs,
        reviews=Reviews(
            planned=len(planned.records),
            scored=statuses["scored"],
            failed=statuses["failed"],
            excluded=statuses["excluded"],
            errors=statuses["error"],
            missing=statuses["missing"],
            unneeded=statuses["unneeded"],
        ),
        **figures,
        recall_per_run=ratio([RECALL.terms(each) for each in side.totals.values()]),
        findings_per_clean_subject=bootstrap(clean, share),
        unconfirmed=sum(each.reported - each.valid for each in counts) - refuted,
        refuted=refuted,
        recall_by_category=categories,
        recall_by_project=_recall_by(side, lambda subject, _: projects[subject]),
        subjects_by_project=dict(sorted(Counter(projects.values()).items())),
        categories_found=sum(each.numerator > 0 for each in categories.values()),
        remarks=list(_remarks(side)),
        cost=cost_of(side),
        cutoffs=[posted.measured() for posted in sweep(side)],
        verifiable_rate=verifiable_rate,
        verification_loss=loss,
        execution=execution,
        retrieval=retrieval_of(side),
        recall_by_group=_recall_by_group(side),
        precision_by_severity=_precision_by_severity(side),
        optimistic=any(record.for_tuning for record in side.records),
    )


def identities(side: ReviewerRuns, role: str) -> list[Identity]:
    return list(dict.fromkeys(record.by[role] for record in side.records if role in record.by))


def estimate(metric: Metric, counts: list[Counts]) -> Interval:
    if metric.numerator:
        return ratio([metric.terms(each) for each in counts])
    found = bootstrap(counts, metric.statistic)
    if found.value is None or (found.low != found.high and len(counts) >= FEW_SUBJECTS):
        return found
    # The bootstrap is too narrow, or has no width. Use the bounds of the two ratios.
    precision, recall = estimate(PRECISION, counts), estimate(RECALL, counts)
    ends = [(precision.low, 1, recall.low, 1), (precision.high, 1, recall.high, 1)]
    low, high = metric.statistic(np.array(ends, dtype=float))
    return Interval(found.value, float(low), float(high))


def _recall_by(side: ReviewerRuns, label: Callable[[str, int], str | None]) -> dict[str, Estimate]:
    groups: dict[str, dict[str, list[bool]]] = {}
    for (subject, index), hit in side.found.items():
        if name := label(subject, index):
            groups.setdefault(name, {}).setdefault(subject, []).append(hit)
    return {
        name: ratio([(sum(hits), len(hits)) for hits in groups[name].values()])
        for name in sorted(groups)
    }


def _recall_by_group(side: ReviewerRuns) -> dict[str, dict[str, Estimate]]:
    groups = {subject: runs[0].groups for subject, runs in side.subjects.items()}

    def by(name: str) -> dict[str, Estimate]:
        return _recall_by(side, lambda subject, _: groups[subject].get(name))

    by_origin = _recall_by(side, lambda subject, index: side.defect(subject, index).origin)
    names = dict.fromkeys(name for own in groups.values() for name in own)
    return ({"origin": by_origin} if by_origin else {}) | {name: by(name) for name in names}


def _precision_by_severity(side: ReviewerRuns) -> dict[str, Estimate]:
    counts: dict[int, dict[str, list[int]]] = {}
    for subject, runs in side.subjects.items():
        for finding, grade in (pair for run in runs for pair in run.graded(side.condition)):
            rank = rank_of(finding)
            own = counts.setdefault(-1 if rank is None else rank, {}).setdefault(subject, [0, 0])
            own[0] += grade.weight if grade.valid else 0
            own[1] += grade.weight
    names = (*LEVELS, "unrated")
    return {
        names[rank]: ratio([(valid, reported) for valid, reported in counts[rank].values()])
        for rank in sorted(counts, reverse=True)
        if set(counts) != {-1}
    }


def _remarks(side: ReviewerRuns) -> Iterable[str]:
    grades = [grade for record in side.records for grade in record.score(side.condition).grades]
    if not grades and any(record.status == "scored" for record in side.records):
        yield "reported nothing"
    for remark, number in sorted(Counter(filter(None, (g.remark for g in grades))).items()):
        yield f"{number} of {len(grades)} findings {remark}"
