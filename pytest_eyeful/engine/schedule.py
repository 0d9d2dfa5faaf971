"""Lets reviews start only while a gate may still need them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pytest_eyeful.model import Series, Trial


class Schedule:
    """The reviews of one reviewer on one dataset, in the order in which its gates look at them."""

    def __init__(self, trials: Sequence[Trial], looks: Sequence[int]) -> None:
        self.positions = {trial: position for position, trial in enumerate(trials)}
        self.settled = False
        self._looks, self._unfinished = list(looks), set(range(len(trials)))

    def needs(self, trial: Trial) -> bool:
        """Tell whether `trial` is part of the next look, or of the one that decided."""
        return self.positions[trial] < self._looks[0]

    def finish(self, trial: Trial) -> None:
        self._unfinished.discard(self.positions[trial])

    @property
    def due(self) -> int | None:
        """The count of reviews that the gates can look at now. The last look is the decision's."""
        reviews, *later = self._looks
        is_ready = min(self._unfinished, default=reviews) >= reviews
        return reviews if is_ready and later and not self.settled else None

    def note_look(self, *, has_decided: bool) -> None:
        self.settled = has_decided
        if not has_decided:
            del self._looks[0]


def is_needed(schedules: Mapping[Series, Schedule], trial: Trial) -> bool:
    schedule = schedules.get(trial.series)
    return not schedule or not schedule.settled or schedule.needs(trial)


@dataclass
class Pacer:
    """Makes workers wait for each look, since a review beyond it would be paid for in vain."""

    schedules: Mapping[Series, Schedule]
    may_wait: bool = True
    """False where items are not dealt out in order, so that waiting would leave workers idle."""
    _running: dict[object, Trial | None] = field(default_factory=dict)
    """Each worker, with the review that it is making."""
    _waiting: dict[object, Trial] = field(default_factory=dict)

    def join(self, worker: object) -> None:
        self._running[worker] = None

    def ask(self, worker: object, trial: Trial) -> None:
        self._waiting[worker] = trial

    def finish(self, trial: Trial) -> None:
        self._running |= {worker: None for worker, own in self._running.items() if own == trial}

    def leave(self, worker: object) -> Trial | None:
        """Return the review that the worker was making, whose record will never come."""
        self._waiting.pop(worker, None)
        return self._running.pop(worker, None)

    def release(self) -> dict[object, Trial]:
        """Name the waiting workers that may now be told whether to make their reviews."""
        waiting = self._waiting
        ready = [worker for worker, trial in waiting.items() if not self._must_wait(trial)]
        # A review that the look needs may be queued behind one that waits, as after a crash.
        is_stuck = all(worker in waiting and not own for worker, own in self._running.items())
        if waiting and is_stuck and not ready:
            ready = [min(waiting, key=lambda worker: self._position(waiting[worker]))]
        released = {worker: waiting.pop(worker) for worker in ready}
        self._running |= {w: own for w, own in released.items() if is_needed(self.schedules, own)}
        return released

    def _must_wait(self, trial: Trial) -> bool:
        """Tell whether it is not known yet that `trial` is needed, nor that it is not."""
        schedule = self.schedules.get(trial.series)
        return bool(self.may_wait and schedule and not (schedule.settled or schedule.needs(trial)))

    def _position(self, trial: Trial) -> int:
        return self.schedules[trial.series].positions[trial]
