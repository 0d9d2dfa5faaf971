"""A reviewer's figures over runs, and the changes that chance does not explain.

docs/trend.md has the method.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures import cost
from pytest_eyeful.figures.metrics import PRECISION, RECALL
from pytest_eyeful.figures.resampling import Interval, bootstrap, differs, ratio, share
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns, by_reviewer
from pytest_eyeful.gate import preconditions
from pytest_eyeful.gate.comparison import Comparison
from pytest_eyeful.model import ALLOWANCE, CONDITIONS, Record
from pytest_eyeful.store.batches import gaps
from pytest_eyeful.text import count, one_line

ALPHA = 0.05
"""The chance that a history in which nothing changed gets any mark."""
SMALLEST_COST_CHANGE = 0.05
"""One more word in a prompt changes the cost of every review, and is not worth a mark."""

SubjectTerms = dict[str, list[tuple[float, float]]]
"""It holds the numerator and the denominator of each review, by subject."""


@dataclass(eq=False)
class Standing:
    """One reviewer in one run."""

    run: int
    side: ReviewerRuns
    unsound: str | None
    """Why it is compared with no other."""
    incomparable: str | None = None
    """Why it is not compared with the sound point before it."""
    partly: str | None = None
    """It is set where that comparison leaves subjects out."""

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

    @property
    def measures(self) -> list[str]:
        """Cost is in dollars, or in tokens where more runs have those."""
        known = {unit: sum(unit in p.terms for p in self.points) for unit in ("usd", "tokens")}
        unit = max(known, key=known.__getitem__)
        return ["precision", "recall", *[unit] * bool(known[unit])]


def histories(runs: Sequence[Sequence[Record]]) -> list[History]:
    """Follow each reviewer through `runs`, which are in order of time and hold sorted records."""
    found: dict[tuple[str, str, str, int], History] = {}
    for index, records in enumerate(runs):
        gap = next(gaps(records), None)
        for side in by_reviewer(records):
            key = (side.dataset, side.rule, side.reviewer, CONDITIONS.index(side.condition))
            point = Standing(index, side, _why_unsound(side, gap))
            found.setdefault(key, History()).points.append(point)
    ordered = [found[key] for key in sorted(found)]
    candidates = [list(_candidates(history)) for history in ordered]
    level = ALPHA / max(1, sum(map(len, candidates)))
    for history, own in zip(ordered, candidates, strict=True):
        for change in own:
            if not _is_explained(change, history.changes) and _is_real(change, level):
                history.changes.append(change)
    return ordered


def _why_unsound(side: ReviewerRuns, gap: str | None) -> str | None:
    if side.stopped_early:
        return "It stopped early, once its gate had decided. Use --eyeful-full."
    if gap:
        return f"It is incomplete. {gap}"
    try:
        preconditions.require_measured(side, "It")
    except EyefulError as error:
        return one_line(str(error), 300)
    return None


def _candidates(history: History) -> Iterator[Step]:
    """Yield every change to be tested, and note on each point why it lacks one."""
    sound, measures = [point for point in history.points if not point.unsound], history.measures
    stretches = [sound[:1]]
    for earlier, later in itertools.pairwise(sound):
        try:
            subjects = _comparable(earlier.side, later.side)
        except EyefulError as error:
            later.incomparable = one_line(str(error), 300)
            stretches.append([later])
            continue
        if (total := len({*earlier.side.subjects, *later.side.subjects})) > len(subjects):
            later.partly = f"{len(subjects):,} of their {count(total, 'subject')}"
        stretches[-1].append(later)
        yield from _changes(measures, earlier, later, subjects, gradual=False)
    for first, *_, last in (stretch for stretch in stretches if len(stretch) > 2):
        try:
            subjects = _comparable(first.side, last.side)
        except EyefulError:
            continue
        yield from _changes(measures, first, last, subjects, gradual=True)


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
    measures: list[str], earlier: Standing, later: Standing, subjects: list[str], *, gradual: bool
) -> Iterator[Step]:
    for measure in (m for m in measures if m in earlier.terms and m in later.terms):
        (top, bottom), (new_top, new_bottom) = (
            _total([row for subject in subjects for row in point.terms[measure][subject]])
            for point in (earlier, later)
        )
        if bottom and new_bottom:
            before, after = top / bottom, new_top / new_bottom
            yield Step(measure, earlier, later, subjects, before, after, gradual)


def _is_explained(change: Step, real: list[Step]) -> bool:
    """Tell whether a step in the same direction is already marked within a gradual change."""
    return change.gradual and any(
        step.measure == change.measure
        and change.earlier.run < step.later.run <= change.later.run
        and (step.after > step.before) == (change.after > change.before)
        for step in real
    )


def _is_real(change: Step, level: float) -> bool:
    smallest = SMALLEST_COST_CHANGE * change.before if change.measure in ("usd", "tokens") else 0
    now, then = (
        [point.terms[change.measure][subject] for subject in change.subjects]
        for point in (change.later, change.earlier)
    )
    return abs(change.after - change.before) > smallest and differs(now, then, level)


def _total(rows: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return sum(row[0] for row in rows), sum(row[1] for row in rows)
