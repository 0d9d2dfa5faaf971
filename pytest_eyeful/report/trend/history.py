"""A reviewer's figures over runs, and the changes that chance does not explain.

docs/trend.md has the method.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures import cost, severity
from pytest_eyeful.figures.metrics import PRECISION, RECALL
from pytest_eyeful.figures.resampling import Interval, bootstrap, differs, ratio, share
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns, by_reviewer
from pytest_eyeful.gate import preconditions
from pytest_eyeful.gate.comparison import BASELINE, Comparison
from pytest_eyeful.gate.decision import Decision, Movement
from pytest_eyeful.model import ALLOWANCE, CONDITIONS, Record
from pytest_eyeful.report.trend.rulings import is_about
from pytest_eyeful.store.batches import gaps
from pytest_eyeful.store.records import in_order
from pytest_eyeful.text import count, one_line

ALPHA = 0.05
"""The chance that a history in which nothing changed gets any mark."""
SMALLEST_COST_CHANGE = 0.05
"""One more word in a prompt changes the cost of every review, and is not worth a mark."""
GATED = ("precision", "recall")

SubjectTerms = dict[str, list[tuple[float, float]]]
"""It holds the numerator and the denominator of each review, by subject."""


@dataclass(eq=False)
class Standing:
    """One reviewer in one run."""

    run: int
    side: ReviewerRuns
    unsound: str | None
    """Why it is compared with no other."""
    stopped: bool = False
    """Whether it ended once its gate had decided. Its own figures are then biased."""
    decisions: Sequence[Decision] = ()
    """These set it against the baseline."""
    pooled: Sequence[int] = ()
    """The runs whose reviews it holds, where it stands for several."""
    incomparable: str | None = None
    """Why it is not compared with the sound point before it."""
    partly: str | None = None
    """It is set where that comparison leaves subjects out."""
    stretch: int = 0
    """Numbers the sequences of points that can be compared."""

    @property
    def decision(self) -> Decision | None:
        """The one whose bounds are charted, which is one that counts every finding if any does."""
        return min(self.decisions, key=lambda d: bool(d.severity or d.confidence), default=None)

    @functools.cached_property
    def terms(self) -> dict[str, SubjectTerms]:
        """The terms of each measure. Dollars and tokens are absent where they are unknown."""
        side, subjects = self.side, self.side.subjects.items()
        terms: dict[str, SubjectTerms] = {
            metric.name: {
                s: [metric.terms(side.counts_of(r)) for r in runs] for s, runs in subjects
            }
            for metric in (PRECISION, RECALL)
        }
        used = {s: [cost.spend_of(r, side.condition).usage for r in runs] for s, runs in subjects}
        calls = [call for own in used.values() for usage in own for call in usage]
        if calls and all(call.metered for call in calls):
            terms["tokens"] = {s: [(cost.tokens(u), 1) for u in own] for s, own in used.items()}
        if calls and cost.dollars(calls) is not None:
            terms["usd"] = {s: [(cost.dollars(u) or 0, 1) for u in own] for s, own in used.items()}
        return terms

    def runs_of(self, measure: str, subjects: Sequence[str]) -> list[list[tuple[float, float]]]:
        return [self.terms[measure][subject] for subject in subjects]

    def movement(self, measure: str) -> Movement | None:
        return getattr(self.decision, measure, None) if measure in GATED else None

    def figure(self, measure: str) -> Interval:
        rows = [_total(runs) for runs in self.terms.get(measure, {}).values()]
        if measure in ("usd", "tokens"):
            return bootstrap(rows, share)
        return ratio([(int(top), int(bottom)) for top, bottom in rows])


class Step(NamedTuple):
    """A change in one measure between two points, on the subjects that they share."""

    measure: str
    earlier: Standing
    later: Standing
    subjects: list[str]
    before: float
    after: float
    gradual: bool
    """Whether it is from the first to the last of a stretch of comparable runs."""


@dataclass
class History:
    """The points of one reviewer on one dataset, under one condition."""

    points: list[Standing] = field(default_factory=list)
    changes: list[Step] = field(default_factory=list)
    """These are only the real ones."""
    tested: bool = False
    """Whether any change in precision or recall could have been shown."""

    @property
    def measures(self) -> list[str]:
        """Cost is in dollars, or in tokens where more runs have those."""
        known = {unit: sum(unit in p.terms for p in self.points) for unit in ("usd", "tokens")}
        unit = max(known, key=known.__getitem__)
        return [*GATED, *[unit] * bool(known[unit])]


def histories(
    runs: Sequence[Sequence[Record]], decisions: Sequence[Sequence[Decision]] = ()
) -> list[History]:
    """Follow each reviewer through `runs`, which are in order of time and hold sorted records."""
    found: dict[tuple[str, str, str, int], History] = {}
    for index, records in enumerate(runs):
        gap = next(gaps(records), None)
        for side in by_reviewer(records):
            key = (side.dataset, side.rule, side.reviewer, CONDITIONS.index(side.condition))
            gates = decisions[index] if decisions else ()
            own = [each for each in gates if each.against == BASELINE and is_about(side, each)]
            unsound = _why_unsound(side, gap, is_gated=bool(own))
            point = Standing(index, side.needed, unsound, side.stopped_early, own)
            found.setdefault(key, History()).points.append(point)
    ordered = [found[key] for key in sorted(found)]
    candidates = [list(_candidates(history)) for history in ordered]
    level = ALPHA / max(1, sum(map(_tests, ordered, candidates)))
    for history, steps in zip(ordered, candidates, strict=True):
        decided = sum(bool(point.decisions) and not point.unsound for point in history.points)
        history.tested = decided > 1 or any(change.measure in GATED for change in steps)
        for change in sorted(steps, key=lambda change: change.later.run - change.earlier.run):
            if not _is_explained(change, history.changes) and _is_real(change, level):
                history.changes.append(change)
    return ordered


def _tests(history: History, candidates: list[Step]) -> int:
    """Count the chances of a false mark. Any gate could have turned, whether or not it did."""
    gates = sum(bool(p.decision is not None and not p.decision.exact) for p in history.points[1:])
    return len(GATED) * gates + sum(not (c.later.pooled or _is_exact(c)) for c in candidates)


def _why_unsound(side: ReviewerRuns, gap: str | None, *, is_gated: bool) -> str | None:
    if side.stopped_early and not is_gated:
        return "It stopped early, and no report.json beside its records has a gate's bounds for it."
    if gap:
        return f"It is incomplete. {gap}"
    try:
        preconditions.require_measured(side.needed, "It")
    except EyefulError as error:
        return one_line(str(error), 300)
    return None


def _candidates(history: History) -> Iterator[Step]:
    """Yield every change to be tested."""
    measures = history.measures
    for stretch in _stretches([point for point in history.points if not point.unsound]):
        # Stopping biases the figures that a gate went by, so those are left to the streaks.
        whole = [point for point in stretch if not point.stopped]
        for own, points in ((GATED, whole), (measures[len(GATED) :], stretch)):
            for earlier, later in itertools.pairwise(points):
                yield from _changes(own, earlier, later)
            if len(points) > 2:
                yield from _changes(own, points[0], points[-1], gradual=True)
        for measure in GATED:
            for before, after in itertools.pairwise(_streaks(measure, stretch)):
                gate = after[0].decision
                yield from _changes([measure], _pool(before[::-1], gate), _pool(after, gate))


def _stretches(points: list[Standing]) -> list[list[Standing]]:
    """Split the points where they cannot be compared, and note why on the later one."""
    stretches = [points[:1]]
    for earlier, later in itertools.pairwise(points):
        theirs, ours = earlier.side.subjects.keys(), later.side.subjects.keys()
        is_cut_short = earlier.stopped or later.stopped
        try:
            if theirs & ours or not is_cut_short:
                shared, total = len(_comparable(earlier.side, later.side)), len(theirs | ours)
                if shared < total and not is_cut_short:
                    later.partly = f"{shared:,} of their {count(total, 'subject')}"
        except EyefulError as error:
            later.incomparable = one_line(str(error), 300)
            stretches.append([])
        stretches[-1].append(later)
        later.stretch = len(stretches) - 1
    return stretches


def _streaks(measure: str, points: list[Standing]) -> list[list[Standing]]:
    """Group successive gates that put the measure below the baseline's, above it, or level."""

    def placed(point: Standing) -> str | None:
        if not (bounds := point.movement(measure)) or bounds.value is None:
            return None
        level = "level" if bounds.low >= -bounds.margin else None
        return "below" if bounds.high < 0 else "above" if bounds.low > 0 else level

    return [list(streak) for _, streak in itertools.groupby(filter(placed, points), placed)]


def _pool(points: list[Standing], gate: Decision | None) -> Standing:
    """Join points into the first, with the findings that `gate` counts and no review twice."""
    records: dict[object, Record] = {}
    for record in (r for point in sorted(points, key=lambda p: p.run) for r in point.side.records):
        if gate is not None and (gate.severity or gate.confidence):
            record = severity.at_least(gate.severity, gate.condition, record, gate.confidence)
        first = records.setdefault(record.trial.key, record)
        if record.origin == "made" and not record.calls[1] and record.run_id != first.run_id:
            records[record.trial.key, record.run_id] = record
    side = replace(points[0].side, records=in_order(records.values()))
    return replace(points[0], side=side, pooled=sorted(point.run for point in points))


def _comparable(earlier: ReviewerRuns, later: ReviewerRuns) -> list[str]:
    """List the shared subjects, less the few on which the user's labels decided differently."""
    shared = earlier.subjects.keys() & later.subjects.keys()
    if not shared:
        raise EyefulError("The two have no subject in common.")
    alike = {s for s in shared if _labelled_alike(earlier, later, s)}
    if (others := len(shared - alike)) > ALLOWANCE * len(shared):
        raise EyefulError(f"The two were scored with other labels, on {count(others, 'subject')}.")
    now, then = (side.where(lambda r: r.trial.subject in alike) for side in (later, earlier))
    if difference := preconditions.how_unlike(Comparison(now, then)):
        raise EyefulError(difference)
    return sorted(alike)


def _labelled_alike(earlier: ReviewerRuns, later: ReviewerRuns, subject: str) -> bool:
    """Compare the labels. A finding that only one side made is the reviewer's change."""
    then, now = (
        {
            (one_line(finding.message), finding.place): grade.label
            for run in side.subjects[subject]
            for finding, grade in run.graded(side.condition)
        }
        for side in (earlier, later)
    )
    old, new = (
        [defect for defect in side.subjects[subject][0].defects if defect.labelled]
        for side in (earlier, later)
    )
    return old == new and all(now.get(said, label) == label for said, label in then.items())


def _changes(
    measures: Sequence[str], earlier: Standing, later: Standing, *, gradual: bool = False
) -> Iterator[Step]:
    try:
        subjects = _comparable(earlier.side, later.side) if measures else []
    except EyefulError:
        return
    for measure in (m for m in measures if m in earlier.terms and m in later.terms):
        (top, bottom), (new_top, new_bottom) = (
            _total([_total(runs, per=len(runs)) for runs in point.runs_of(measure, subjects)])
            for point in (earlier, later)
        )
        if bottom and new_bottom:
            before, after = top / bottom, new_top / new_bottom
            yield Step(measure, earlier, later, subjects, before, after, gradual)


def _is_explained(change: Step, real: list[Step]) -> bool:
    """Tell whether a step in the same direction is already marked within this change."""
    return any(
        step.measure == change.measure
        and change.earlier.run < step.later.run <= change.later.run
        and (step.after > step.before) == (change.after > change.before)
        for step in real
    )


def _is_exact(change: Step) -> bool:
    """Tell whether an edit of a deterministic reviewer is all that lies between the two."""
    sides = change.earlier.side.records, change.later.side.records
    then, now = ({record.by.get("reviewer") for record in records} for records in sides)
    is_steady = all(record.deterministic for records in sides for record in records)
    return change.measure in GATED and is_steady and not then & now


def _is_real(change: Step, level: float) -> bool:
    smallest = 1e-9 if change.measure in GATED else SMALLEST_COST_CHANGE * change.before
    now, then = (p.runs_of(change.measure, change.subjects) for p in (change.later, change.earlier))
    is_large = abs(change.after - change.before) > smallest
    return is_large and (_is_exact(change) or differs(now, then, level))


def _total(rows: Sequence[tuple[float, float]], per: int = 1) -> tuple[float, float]:
    return sum(row[0] for row in rows) / per, sum(row[1] for row in rows) / per
