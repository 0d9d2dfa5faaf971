"""Records from an earlier run, which the workers score again where they are outdated."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Record, Series, Trial
from pytest_eyeful.plugin.scoring import Standard

Counts = Callable[[Trial], bool]


class Earlier(Struct, frozen=True):
    """Stored reviews of one subject by one reviewer, on their way to a worker or back."""

    trial: Trial
    """That of the item which scores them again."""
    own: list[Record] = []
    """Those of --eyeful-records."""
    baseline: list[Record] = []
    left_because: str = ""
    """Why they keep their stored scores."""


class Stored:
    def __init__(self, records: Sequence[Record] = ()) -> None:
        self.as_read = list(records)
        self._by_subject: dict[object, list[Record]] = {}
        for record in records:
            self._by_subject.setdefault(record.trial.key[:-1], []).append(record)
        self._rescored: dict[Trial, list[Record]] = {}
        """By the trial whose item scored them."""

    def outdated(self, trial: Trial, standard: Standard) -> list[Record]:
        """Among the runs of `trial`'s reviewer on its subject."""
        return list(filter(standard.changes_since, self._by_subject.get(trial.key[:-1], ())))

    def update(self, trial: Trial, rescored: list[Record]) -> None:
        self._rescored[trial] = rescored

    def records(self, counts: Counts = lambda trial: True) -> list[Record]:
        """With the new scores from the trials that count. Workers may be ahead of those."""
        newer = {r.trial: r for by, own in self._rescored.items() if counts(by) for r in own}
        return [newer.get(r.trial, r) for r in self.as_read] if newer else self.as_read

    def require_some_credit(self, counts: Counts) -> None:
        """By a judge that accepts nothing, no reviewer is worse than any other."""
        valid: dict[Series, tuple[int, int]] = {}
        for old, new in zip(self.as_read, self.records(counts), strict=True):
            if new is not old and {"judge", "scorer"} & set(new.rescored_for):
                was, now = valid.get(old.trial.series, (0, 0))
                valid[old.trial.series] = (
                    was + old.score("none").valid,
                    now + new.score("none").valid,
                )
        for (_, _, reviewer), (was, now) in valid.items():
            if was and not now:
                raise EyefulError(
                    f"Today's judge and scorer accept no finding of {reviewer} in the baseline, "
                    f"which had {was:,} valid, so nothing could fall. Check them. If they are "
                    "right, make a new baseline."
                )
