"""The defects and findings behind a drop. Every report shows this one list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.model import Condition, Defect, Finding, Record
from pytest_eyeful.text import count, one_line

_MOST_LISTED = 200


class Missed(NamedTuple):
    """A defect that a smaller share of the runs finds."""

    subject: str
    number: int
    defect: Defect
    now: tuple[int, int]
    then: tuple[int, int]
    """Each side's runs that found it, and all its runs."""

    @property
    def size(self) -> float:
        return self.then[0] / self.then[1] - self.now[0] / self.now[1]

    @property
    def tally(self) -> str:
        (hits, runs), (earlier_hits, earlier_runs) = self.now, self.then
        return f"found in {hits} of {count(runs, 'run')}, was {earlier_hits} of {earlier_runs}"


class Unconfirmed(NamedTuple):
    """An invalid finding that a larger share of the runs makes."""

    subject: str
    run: int
    """The first that made it."""
    finding: Finding
    is_refuted: bool
    now: tuple[int, int] = (0, 0)
    then: tuple[int, int] = (0, 0)
    """Each side's runs that made it, and all its runs."""


class Losses(NamedTuple):
    missed: list[Missed]
    """The largest come first."""
    unconfirmed: list[Unconfirmed]

    @property
    def newly_missed(self) -> list[str]:
        return [
            f"{each.subject}: {one_line(each.defect.description)} ({each.tally})"
            for each in self.missed[:_MOST_LISTED]
        ]

    @property
    def newly_invalid(self) -> list[str]:
        return [
            one_line(f"{subject}{' (refuted)' * is_refuted}: {said.place} {said.message}", 300)
            for subject, _, said, is_refuted, *_ in self.unconfirmed[:_MOST_LISTED]
        ]


def losses_between(current: ReviewerRuns, earlier: ReviewerRuns) -> Losses:
    """List what `current` does worse, on the subjects of which both hold the same version."""
    missed: list[Missed] = []
    unconfirmed: list[Unconfirmed] = []
    for subject, now in current.subjects.items():
        if (then := earlier.subjects.get(subject)) and is_same_subject(now[0], then[0]):
            missed += _missed(now, then, current.condition)
            unconfirmed += _unconfirmed(now, then, current.condition)
    return Losses(sorted(missed, key=lambda each: -each.size), unconfirmed)


def is_same_subject(a: Record, b: Record) -> bool:
    keys = ([defect.description for defect in record.defects] for record in (a, b))
    return len({a.change_id, b.change_id} - {""}) < 2 and next(keys) == next(keys)


def _missed(now: list[Record], then: list[Record], condition: Condition) -> Iterator[Missed]:
    for number, defect in enumerate(now[0].defects):
        ours, theirs = (
            (sum(number in run.score(condition).found for run in runs), len(runs))
            for runs in (now, then)
        )
        missed = Missed(now[0].trial.subject, number, defect, ours, theirs)
        if defect.counted and missed.size > 0:
            yield missed


def _unconfirmed(now: list[Record], then: list[Record], condition: Condition) -> list[Unconfirmed]:
    ours, theirs = _by_wording(now, condition), _by_wording(then, condition)
    return [
        made[0]._replace(now=(len(made), len(now)), then=(earlier, len(then)))
        for wording, made in ours.items()
        if len(made) / len(now) > (earlier := len(theirs.get(wording, ()))) / len(then)
    ]


def _by_wording(runs: Sequence[Record], condition: Condition) -> dict[object, list[Unconfirmed]]:
    """Group invalid findings by place and text. A repeat within one run counts apart."""
    groups: dict[object, list[Unconfirmed]] = {}
    for run in runs:
        repeats: Counter[object] = Counter()
        for number, finding in run.false_alarms(condition).items():
            repeats[said := (finding.place, one_line(finding.message))] += 1
            is_refuted = run.score(condition).grades[number].refuted
            made = Unconfirmed(run.trial.subject, run.trial.run, finding, is_refuted)
            groups.setdefault((said, repeats[said]), []).append(made)
    return groups
