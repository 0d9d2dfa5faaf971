"""What is measured of one arm."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import harmonic_mean

from msgspec import Struct

from pytest_eyeful.model import Condition, Identity
from pytest_eyeful.stats.arms import Arm, Counts, f1
from pytest_eyeful.stats.cost import Cost, cost_of
from pytest_eyeful.stats.execution import Execution, execution_of
from pytest_eyeful.stats.resampling import Estimate, Interval, bootstrap, ratio, share
from pytest_eyeful.stats.retrieval import Retrieval, retrieval_of


class Reviews(Struct, frozen=True):
    planned: int
    scored: int
    failed: int
    excluded: int
    errors: int
    missing: int


class Result(Struct, frozen=True, omit_defaults=True):
    dataset: str
    reviewer: str
    condition: Condition
    scorer: str
    judge: str | None
    subjects: int
    runs: int
    reviews: Reviews
    precision: Estimate
    recall: Estimate
    f1: Interval
    findings_per_clean_subject: Interval
    recall_by_category: dict[str, Estimate]
    recall_by_project: dict[str, Estimate]
    subjects_by_project: dict[str, int]
    categories_found: int
    remarks: list[str]
    cost: Cost | None
    verifiable_rate: Estimate | None = None
    verification_loss: Estimate | None = None
    execution: Execution | None = None
    retrieval: Retrieval | None = None
    optimistic: bool = False
    """Whether it comes from the data that thresholds are chosen on."""


def measure(arm: Arm) -> Result:
    counts = list(arm.counts.values())
    statuses = Counter(record.status for record in arm.records)
    projects = {record.trial.subject: record.trial.project for record in arm.records}
    categories = _recall_by(arm, lambda subject, index: arm.defect(subject, index).category)
    clean = [
        (arm.counts[subject].reported, scored)
        for subject, runs in arm.subjects.items()
        if not runs[0].defects and (scored := sum(run.status == "scored" for run in runs))
    ]
    precision = ratio([(each.valid, each.reported) for each in counts])
    recall = ratio([(each.found, each.known) for each in counts])
    verifiable_rate, loss, execution = execution_of(arm)
    return Result(
        arm.dataset,
        arm.reviewer,
        arm.condition,
        arm.rule,
        next((judge.name for judge in identities(arm, "judge")), None),
        len(projects),
        arm.runs,
        Reviews(
            len(arm.records),
            *(statuses[s] for s in ("scored", "failed", "excluded", "error", "missing")),
        ),
        precision,
        recall,
        _f1(counts, precision, recall),
        bootstrap(clean, share),
        categories,
        _recall_by(arm, lambda subject, _: projects[subject]),
        dict(sorted(Counter(projects.values()).items())),
        sum(estimate.numerator > 0 for estimate in categories.values()),
        list(_remarks(arm)),
        cost_of(arm),
        verifiable_rate,
        loss,
        execution,
        retrieval_of(arm),
        any(record.for_tuning for record in arm.records),
    )


def identities(arm: Arm, role: str) -> list[Identity]:
    return list(dict.fromkeys(record.by[role] for record in arm.records if role in record.by))


def _f1(counts: list[Counts], precision: Estimate, recall: Estimate) -> Interval:
    """Where every resample agrees, the bounds of precision and recall give it a width."""
    found = bootstrap(counts, f1)
    if found.value is None or found.low != found.high:
        return found
    low = harmonic_mean([precision.low or 0, recall.low or 0])
    return Interval(found.value, low, harmonic_mean([precision.high or 0, recall.high or 0]))


def _recall_by(arm: Arm, label: Callable[[str, int], str | None]) -> dict[str, Estimate]:
    groups: dict[str, dict[str, list[bool]]] = {}
    for (subject, index), hit in arm.found.items():
        if name := label(subject, index):
            groups.setdefault(name, {}).setdefault(subject, []).append(hit)
    return {
        name: ratio([(sum(hits), len(hits)) for hits in groups[name].values()])
        for name in sorted(groups)
    }


def _remarks(arm: Arm) -> Iterable[str]:
    grades = [grade for record in arm.records for grade in record.score(arm.condition).grades]
    if not grades and any(record.status == "scored" for record in arm.records):
        yield "reported nothing"
    for remark, number in sorted(Counter(filter(None, (g.remark for g in grades))).items()):
        yield f"{number} of {len(grades)} findings {remark}"
