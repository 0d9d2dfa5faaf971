"""Everything that a report says, as a pure function of sorted records. It is report.json."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, Self

from msgspec import Struct

from pytest_eyeful.figures import pairs
from pytest_eyeful.figures.cost import dollars
from pytest_eyeful.figures.measures import Result, measure
from pytest_eyeful.figures.reviewer_runs import as_reported, by_reviewer
from pytest_eyeful.gate.decision import Decision
from pytest_eyeful.gate.regression import MetricChange
from pytest_eyeful.gate.results import plan_of
from pytest_eyeful.grouping import grouped
from pytest_eyeful.model import Record
from pytest_eyeful.report.halves import Overfit, overfits
from pytest_eyeful.report.improvement import Advice, advise
from pytest_eyeful.report.notes import notes_on
from pytest_eyeful.report.variants import CONTROLS
from pytest_eyeful.store.batches import gaps
from pytest_eyeful.store.files import FORMAT, digest
from pytest_eyeful.text import count

Ending = Literal["passed", "failed", "skipped"]


class GateOutcome(Struct, frozen=True):
    name: str
    outcome: Ending
    message: str
    """The fields below in words, for JUnit and for programs. No report reads it."""
    shifts: list[MetricChange]
    decision: Decision | None = None
    error: str = ""
    """What its test raised, unless a decision or a comparison explains that."""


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


class Calls(Struct, frozen=True):
    """The reviewers' model calls, in the reviews that this run made."""

    live: int = 0
    replayed: int = 0
    saved_usd: float | None = 0.0

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        made = [record for record in records if not record.is_from_cache]
        saved = dollars(each for r in made if r.review for each in r.review.replayed)
        return cls(sum(r.calls[0] for r in made), sum(r.calls[1] for r in made), saved)


class Summary(Struct, frozen=True):
    format: int
    complete: bool
    incomplete_because: list[str]
    fingerprint: str
    gates: list[GateOutcome]
    decisions: list[Decision]
    results: list[Result]
    comparisons: list[pairs.Difference]
    between_conditions: list[pairs.ConditionChange]
    ablations: list[pairs.Ablation]
    advice: list[Advice]
    overfitting: list[Overfit]
    problems: list[Problem]
    caveats: list[str]
    reviews: Origins
    calls: Calls
    baseline: str | None = None
    """The path that --eyeful-baseline named, from the project's root."""
    labels: str | None = None
    """The same for --eyeful-labels."""

    @property
    def shifts(self) -> list[MetricChange]:
        return [shift for gate in self.gates for shift in gate.shifts]

    @property
    def has_quorums(self) -> bool:
        """Whether a reviewer made several runs, so that recall can be counted in two ways."""
        return any(result.runs > 1 for result in self.results)

    @property
    def unmeasured_reviewers(self) -> list[str]:
        """The reviewers that lost every review of a dataset."""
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
    notes: Sequence[str] = (),
    baseline: Sequence[Record] = (),
) -> Summary:
    """Measure and compare the reviewers. `stopped` says why the run ended early."""
    everyone = list(by_reviewer(records))
    # The figures of a reviewer that stopped early are biased, so it is compared with no other.
    sides = [side for side in everyone if not side.stopped_early]
    tables = grouped(sides, lambda side: (side.dataset, side.rule, side.condition))
    views = grouped(sides, lambda side: (side.dataset, side.rule, side.reviewer))
    verified = {(side.dataset, side.rule) for side in sides if side.condition != "none"}
    studies = (
        table
        for (dataset, rule, condition), table in tables.items()
        if condition == "none"
        and (len({side.runs for side in table}) > 1 or (dataset, rule) in verified)
    )
    plain = [side for side in everyone if side.condition == "none"]
    earlier = as_reported(baseline)
    shortfalls = [*filter(None, [stopped]), *_shortfalls(records)]
    needed = [record for record in records if record.status != "unneeded"]
    origins = Counter(record.origin for record in records)
    return Summary(
        FORMAT,
        not shortfalls,
        shortfalls,
        digest(plan_of(needed))[:12],
        list(gates),
        decisions_of(gates),
        [measure(side) for side in everyone],
        [pair for table in tables.values() for pair in pairs.all_pairs(table)],
        [change for own in views.values() for change in pairs.between_conditions(own)],
        [ablation for table in studies for ablation in pairs.ablations(table)],
        list(advise(plain)),
        list(overfits([side for side in plain if side.reviewer not in CONTROLS], earlier)),
        [_problem(r) for r in records if r.status in ("failed", "excluded", "error")],
        [*notes, *notes_on(records)],
        Origins(origins["made"], origins["cache"] + origins["old cache"]),
        Calls.of(records),
    )


def decisions_of(gates: Sequence[GateOutcome]) -> list[Decision]:
    return [gate.decision for gate in gates if gate.decision is not None]


def _shortfalls(records: Sequence[Record]) -> Iterator[str]:
    statuses = Counter(record.status for record in records)
    if statuses["error"]:
        yield f"{count(statuses['error'], 'review')} could not be measured."
    if statuses["missing"]:
        yield f"No record arrived for {count(statuses['missing'], 'review')}."
    yield from gaps(records)


def _problem(record: Record) -> Problem:
    trial, paths = record.trial, record.review.forbidden_reads if record.review else ()
    where = (trial.dataset, trial.reviewer, trial.subject, trial.run)
    return Problem(*where, record.status, record.problem, paths)
