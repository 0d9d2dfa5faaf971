"""Lets reviews start only while a gate may still need them."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytest_eyeful.model import Series, Trial

Answer = Callable[[bool], None]


class Course:
    """The reviews of one reviewer on one dataset, in the order in which its gates look at them."""

    def __init__(
        self, trials: Sequence[Trial], looks: Sequence[int], is_settled: Callable[[int], bool]
    ) -> None:
        """`is_settled` tells whether all its gates have decided after that many reviews."""
        self.positions = {trial: position for position, trial in enumerate(trials)}
        self.settled = False
        self._looks, self._is_settled = list(looks), is_settled
        self._unfinished = set(range(len(trials)))

    def needs(self, trial: Trial) -> bool:
        """Whether `trial` is part of the next look, or of the one that decided."""
        return self.positions[trial] < self._looks[0]

    def finish(self, trial: Trial) -> None:
        self._unfinished.discard(self.positions[trial])
        while self._is_due():
            self.settled = self._is_settled(self._looks[0])
            if not self.settled:
                del self._looks[0]

    def _is_due(self) -> bool:
        if self.settled or len(self._looks) == 1:
            return False
        return min(self._unfinished, default=self._looks[0]) >= self._looks[0]


@dataclass
class _Worker:
    running: Trial | None = None
    ahead: Trial | None = None
    """The last review that it started beyond a look. It is wasted if that look decides."""
    waiting: tuple[Trial, Answer] | None = None


@dataclass
class Pacer:
    """Each worker may be one review ahead of a look, and must then wait for that look.

    Workers ask from another thread than the one on which their records arrive.
    """

    courses: dict[Series, Course]
    may_wait: bool = True
    """False where items are not dealt out in order, so that waiting would leave workers idle."""
    _workers: dict[object, _Worker] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def is_unneeded(self, trial: Trial) -> bool:
        course = self.courses.get(trial.series)
        return bool(course and course.settled and not course.needs(trial))

    def join(self, worker: object) -> None:
        with self._lock:
            self._workers.setdefault(worker, _Worker())

    def ask(self, worker: object, trial: Trial, answer: Answer) -> None:
        """`answer` is called, now or later, with whether to make the review."""
        with self._lock:
            self._workers.setdefault(worker, _Worker()).waiting = trial, answer
            self._release()

    def finish(self, trial: Trial) -> None:
        with self._lock:
            self._finish(trial)
            self._release()

    def leave(self, worker: object) -> None:
        """If it died, the record of its review will never come."""
        with self._lock:
            if trial := self._workers.pop(worker, _Worker()).running:
                self._finish(trial)
            self._release()

    def _finish(self, trial: Trial) -> None:
        for worker in self._workers.values():
            if worker.running == trial:
                worker.running = None
        if course := self.courses.get(trial.series):
            course.finish(trial)

    def _release(self) -> None:
        workers = self._workers.values()
        for worker in workers:
            if worker.waiting and (self._is_known(worker.waiting[0]) or self._may_go_ahead(worker)):
                self._answer(worker)
        # A review that the look needs may be queued behind one that waits, as after a crash.
        if workers and all(worker.waiting and not worker.running for worker in workers):
            self._answer(min(workers, key=self._position))

    def _is_known(self, trial: Trial) -> bool:
        """Whether it is known that `trial` is needed, or that it is not."""
        course = self.courses.get(trial.series)
        return not course or course.settled or course.needs(trial)

    def _may_go_ahead(self, worker: _Worker) -> bool:
        ahead = worker.ahead
        return not self.may_wait or not ahead or self.courses[ahead.series].needs(ahead)

    def _answer(self, worker: _Worker) -> None:
        assert worker.waiting
        (trial, answer), worker.waiting = worker.waiting, None
        if needed := not self.is_unneeded(trial):
            worker.running = trial
            worker.ahead = worker.ahead if self._is_known(trial) else trial
        answer(needed)

    def _position(self, worker: _Worker) -> int:
        assert worker.waiting
        trial = worker.waiting[0]
        return self.courses[trial.series].positions[trial]
