"""Everything that a report says, as a pure function of sorted records. It is report.json."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from pytest_eyeful.model import Record
from pytest_eyeful.report import calls, tool_calls, unread
from pytest_eyeful.stats import pairs
from pytest_eyeful.stats.cost import dollars, tokens
from pytest_eyeful.stats.decision import Decision
from pytest_eyeful.stats.measures import Result, measure
from pytest_eyeful.stats.regression import MetricChange
from pytest_eyeful.stats.results import plan_of
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns, by_reviewer
from pytest_eyeful.stats.sequential import Outcome
from pytest_eyeful.store.batches import gaps
from pytest_eyeful.store.files import FORMAT, digest
from pytest_eyeful.text import count, one_line


class GateOutcome(Struct, frozen=True):
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    message: str
    shifts: list[MetricChange]
    decided: Outcome | None = None


class Problem(Struct, frozen=True):
    """A review that was not scored."""

    dataset: str
    reviewer: str
    subject: str
    run: int
    status: str
    message: str
    paths: tuple[str, ...]


class Origins(Struct, frozen=True):
    """How many reviews were made in this run, and how many came from the cache."""

    made: int
    cached: int


class Summary(Struct, frozen=True):
    format: int
    complete: bool
    incomplete_because: list[str]
    fingerprint: str
    gates: list[GateOutcome]
    decisions: list[Decision]
    results: list[Result]
    comparisons: list[pairs.Comparison]
    between_conditions: list[pairs.ConditionChange]
    ablations: list[pairs.Ablation]
    problems: list[Problem]
    caveats: list[str]
    reviews: Origins
    baseline: str | None = None
    """The path that --eyeful-baseline named, from the project's root."""
    labels: str | None = None
    """The same for --eyeful-labels."""

    @property
    def unmeasured_reviewers(self) -> list[str]:
        """Those that lost every review of a dataset."""
        lost = (
            r
            for r in self.results
            if r.reviews.failed + r.reviews.excluded == r.reviews.planned - r.reviews.unneeded
        )
        return list(dict.fromkeys(result.reviewer for result in lost))


def summarise(
    records: Sequence[Record],
    gates: Sequence[GateOutcome] = (),
    stopped: str | None = None,
    decisions: Sequence[Decision] = (),
    notes: Sequence[str] = (),
) -> Summary:
    """`stopped` says why the run ended early."""
    everyone = list(by_reviewer(records))
    # The figures of a reviewer that stopped early are biased, so it is compared with no other.
    sides = [side for side in everyone if not side.stopped_early]
    tables: dict[tuple[str, ...], list[ReviewerRuns]] = {}
    for side in sides:
        tables.setdefault((side.dataset, side.rule, side.condition), []).append(side)
    views = itertools.groupby(sides, lambda side: (side.dataset, side.rule, side.reviewer))
    studies = (
        table
        for (dataset, rule, condition), table in tables.items()
        if condition == "none"
        and (len({side.runs for side in table}) > 1 or _is_verified(sides, dataset, rule))
    )
    shortfalls = [*filter(None, [stopped]), *_shortfalls(records)]
    needed = [record for record in records if record.status != "unneeded"]
    origins = Counter(record.origin for record in records)
    return Summary(
        FORMAT,
        not shortfalls,
        shortfalls,
        digest(plan_of(needed))[:12],
        list(gates),
        list(decisions),
        [measure(side) for side in everyone],
        [pair for table in tables.values() for pair in pairs.all_pairs(table)],
        [change for _, own in views for change in pairs.between_conditions(list(own))],
        [ablation for table in studies for ablation in pairs.ablations(table)],
        [
            _problem(record)
            for record in records
            if record.status in ("failed", "excluded", "error")
        ],
        [
            *notes,
            *unread.notes(records),
            *calls.notes(records),
            *tool_calls.notes(records),
            *dict.fromkeys(_caveats(needed)),
        ],
        Origins(origins["made"], origins["cache"] + origins["old cache"]),
    )


def _is_verified(sides: list[ReviewerRuns], dataset: str, rule: str) -> bool:
    return any((a.dataset, a.rule) == (dataset, rule) and a.condition != "none" for a in sides)


def _shortfalls(records: Sequence[Record]) -> Iterator[str]:
    statuses = Counter(record.status for record in records)
    if statuses["error"]:
        yield f"{count(statuses['error'], 'review')} could not be measured."
    if statuses["missing"]:
        yield f"No record arrived for {count(statuses['missing'], 'review')}."
    yield from gaps(records)


def _problem(record: Record) -> Problem:
    trial, audit = record.trial, record.review and record.review.audit
    where = (trial.dataset, trial.reviewer, trial.subject, trial.run)
    return Problem(*where, record.status, record.problem, audit.forbidden if audit else ())


def _caveats(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        yield from (f"{record.trial.dataset}: {caveat}" for caveat in record.caveats)
        yield from (who.caveat for who in record.by.values() if who.caveat)
        judge = record.by.get("judge") or record.by.get("scorer")
        reviewer, review = record.by.get("reviewer"), record.review
        if not review:
            continue
        models = {usage.model for usage in review.spend.usage}
        if judge and reviewer and judge.model in models:
            yield (
                f"{one_line(judge.model or '')} is both the judge and the model of "
                f"{reviewer.name}, and may favour its own wording."
            )
        if review.sandbox == "none":
            yield "There was no sandbox: reviewers could read the answers. Reads were not audited."
        elif review.sandbox and not review.audit:
            yield f"Reads in the {review.sandbox} sandbox were confined, but not audited."
        if review.sandbox and not review.audit:
            yield (
                "Reads could not be seen, so the cache goes by the granted files and the lists of "
                "installed packages. After any other change to a reviewer, use --eyeful-fresh."
            )
        for usage in review.spend.usage:
            if usage.usd is None and usage.metered:
                yield f"The price of {one_line(usage.model)} is unknown: set eyeful_prices."
    if old := sum(record.origin == "old cache" for record in records):
        yield (
            f"{count(old, 'cached review')} came without a list of what the reviewer read, so an "
            "edit made before you upgraded may have gone unnoticed. --eyeful-fresh replaces them."
        )
    reviews = [record.review for record in records if record.review]
    checks = (finding.verification for review in reviews for finding in review.findings)
    if unanswered := sum(check.unanswered for check in checks if check):
        yield f"The verifier's model gave no usable answer on {count(unanswered, 'finding')}."
    if judging := [usage for record in records for usage in record.judging]:
        usd = dollars(judging)
        price = "at an unknown price" if usd is None else f"for ${usd:.4g}"
        yield f"Scoring took {count(tokens(judging), 'token')} of its own, {price}."
