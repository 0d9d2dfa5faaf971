"""What gates ask of a run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Question, Record
from pytest_eyeful.stats import health, preconditions
from pytest_eyeful.stats.decision import Decider
from pytest_eyeful.stats.measures import Result, identities, measure
from pytest_eyeful.stats.metrics import METRICS
from pytest_eyeful.stats.preconditions import require_alike, require_whole
from pytest_eyeful.stats.regression import MetricChange, change_in
from pytest_eyeful.stats.resampling import normal_quantile
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns, by_reviewer
from pytest_eyeful.stats.samples import Paired
from pytest_eyeful.store.files import digest
from pytest_eyeful.store.records import in_order

_LARGE_RISE = 1 / 3
"""A rise in a sign of bad health that fails `compare` even if unproved."""


def plan_of(records: Iterable[Record]) -> dict[str, Any]:
    """What was measured and by what, with nothing of how it came out."""
    subjects: dict[str, dict[str, str]] = {}
    plan: dict[str, Any] = {}
    for record in records:
        trial = record.trial
        name = f"{trial.dataset} by {trial.rule}"
        versions = subjects.setdefault(name, {})
        version = record.answers_id + record.change_id
        versions[trial.subject] = max(version, versions.get(trial.subject, ""))
        entry = plan.setdefault(name, {}).setdefault(trial.reviewer, {"runs": trial.runs})
        entry |= {role: f"{who.name} {who.version[:12]}" for role, who in record.by.items()}
    return {
        name: {"subjects": len(own), "versions": digest(own)[:12], "reviewers": plan[name]}
        for name, own in subjects.items()
    }


@dataclass(frozen=True, repr=False)
class Results:
    """The records of a run or of a baseline. Each method refuses records it cannot trust."""

    _records: list[Record]
    _name: str = "this run"
    _on_absent: Callable[[str, str | None], None] = lambda reviewer, dataset: None
    """A chance for the plugin to skip, where the user deselected what a gate asks for."""
    _shifts: list[MetricChange] = field(default_factory=list)
    _compared: set[tuple[str, str]] = field(default_factory=set)
    """Each dataset and reviewer that the gate has set against a baseline."""
    _listed: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Each dataset's subjects, before -k and the like chose among them."""
    _used: set[str] = field(default_factory=set)
    """The reviewers whose figures a gate has taken from these records."""

    def __repr__(self) -> str:
        return f"<{self._name}>"

    @property
    def plan(self) -> dict[str, Any]:
        """The subjects, reviewers, verifier, judge and scorer, as plain data for a snapshot."""
        if not self._records:
            self._on_absent("", None)
            raise EyefulError("No review ran, so there is no plan.")
        return plan_of(in_order(self._records))

    def of(
        self, reviewer: str, *, dataset: str | None = None, condition: str | None = None
    ) -> Result:
        """One reviewer's figures, as in report.json, for plain floors."""
        side = self._side(reviewer, dataset, condition)
        require_whole(side, reviewer)
        self._used.add(reviewer)
        return measure(side)

    def compare(
        self,
        baseline: "Results | str",
        *,
        reviewer: str,
        metric: str,
        dataset: str | None = None,
        condition: str | None = None,
        alpha: float = 0.05,
        tolerance: float = 0.0,
    ) -> MetricChange:
        """Test whether `reviewer` did worse than in `baseline`, or than the reviewer so named."""
        if metric.lower() not in METRICS:
            raise EyefulError(f"metric={metric!r} is unknown. Use one of {', '.join(METRICS)}.")
        if not (0.0001 <= alpha <= 0.5 and 0 <= tolerance < 1):
            raise EyefulError(
                "alpha must be from 0.0001 to 0.5, and tolerance a share below 1: "
                "5 points are 0.05."
            )
        current = self._side(reviewer, dataset, condition)
        if isinstance(baseline, str):
            against, fix = baseline, "Score both in one test."
            earlier = self._side(baseline, current.dataset, current.condition)
        else:
            against, fix = "the baseline", preconditions.NEW_BASELINE
            earlier = self._side_in(baseline, current)
        require_whole(current, reviewer)
        wanted = {record.trial.subject for record in current.records}
        preconditions.require_coverage(wanted, earlier, against, fix)
        earlier = earlier.where(lambda record: record.trial.subject in wanted)
        require_whole(earlier, against.capitalize() if against != baseline else against)
        current, earlier = (side.with_exclusions_as_misses() for side in (current, earlier))
        shared = set(earlier.subjects)
        current, earlier = (
            side.where(lambda record: record.trial.subject in shared) for side in (current, earlier)
        )
        require_alike(current, earlier, fix)
        uncompared = len(wanted - shared)
        found = change_in(
            current, earlier, against, METRICS[metric.lower()], alpha, tolerance, uncompared
        )
        self._shifts.append(found)
        if not isinstance(baseline, str):
            baseline._used.add(reviewer)
            _require_healthy(current, earlier, alpha)
        return found

    def _side_in(self, baseline: "Results", current: ReviewerRuns) -> ReviewerRuns:
        """The baseline's records of the same reviewer and dataset, if they can be trusted."""
        self._compared.add((current.dataset, current.reviewer))
        earlier = baseline._side(current.reviewer, current.dataset, current.condition)
        preconditions.require_finished(baseline._records)
        preconditions.require_another_run(current, earlier)
        if listed := self._listed.get(current.dataset):
            preconditions.require_none_vanished(earlier, listed)
        return earlier

    def _side(self, reviewer: str, dataset: str | None, condition: str | None) -> ReviewerRuns:
        everyone = list(by_reviewer(in_order(self._records)))
        sides = [a for a in everyone if a.reviewer == reviewer and dataset in (None, a.dataset)]
        if not sides:
            self._on_absent(reviewer, dataset)
            held = ", ".join({f"{side.reviewer} on {side.dataset}": None for side in everyone})
            asked = f"{reviewer} on {dataset}" if dataset else reviewer
            raise EyefulError(
                f"There is no record of {asked} in {self._name}, so there is no subject in "
                f"common. It holds {held or 'no records'}."
            )
        if len({(side.dataset, side.rule) for side in sides}) > 1:
            names = ", ".join({f"{side.dataset} (by {side.rule})": None for side in sides})
            raise EyefulError(
                f"In {self._name}, {reviewer} reviewed {names}. Choose with dataset=, "
                "and tell datasets of one name apart with .named()."
            )
        for side in sides:
            if side.condition == (condition or "none"):
                return side
        if not sides[0].subjects:
            return sides[0]  # nothing was scored, which the caller reports with its cause
        held = ", ".join(side.condition for side in sides)
        raise EyefulError(
            f"In {self._name}, {reviewer} has the conditions {held}, not {condition}."
        )


def _require_healthy(current: ReviewerRuns, earlier: ReviewerRuns, alpha: float) -> None:
    numbers = {subject: number for number, subject in enumerate(earlier.subjects)}
    now, then = (health.sample_of(side, side.records, numbers) for side in (current, earlier))
    critical = normal_quantile(1 - alpha * health.SHARE_OF_ALPHA)
    signs = health.check(Paired(now, then), health.flood_level(then), _LARGE_RISE, critical)
    if risen := [str(sign) for sign in signs if sign.state != "steady"]:
        raise EyefulError(f"{current.reviewer} has more {' and '.join(risen)}.")


def decider(
    results: Results, baseline: Results, question: Question, seed: str | None, deterministic: bool
) -> Decider:
    """With no `seed`, it is the reviewer's version as the records have it."""
    current = results._side(question.reviewer, question.dataset, question.condition)
    if seed is None:
        seed = next((who.version for who in identities(current, "reviewer")), "")
    return Decider(question, current, results._side_in(baseline, current), seed, deterministic)
