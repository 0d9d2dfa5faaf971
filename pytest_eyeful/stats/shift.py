"""Did a metric drop? The permutation test within subjects, and what it could have seen."""

import math
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Condition, Finding
from pytest_eyeful.stats import power
from pytest_eyeful.stats.arms import METRICS, Arm
from pytest_eyeful.stats.resampling import bootstrap, difference, permutation
from pytest_eyeful.stats.soundness import ALLOWANCE
from pytest_eyeful.text import one_line

NO_REAL_CHANCE = 0.2
"""A pass is inconclusive when only a drop larger than this would have been caught."""
_MOST_LISTED = 200


class Shift(Struct, frozen=True):
    """The change in a metric: current − earlier."""

    dataset: str
    reviewer: str
    condition: Condition
    metric: str
    against: str
    subjects: int
    uncompared: int
    """Subjects of this run that the other side lacks."""
    before: float
    after: float
    value: float
    low: float
    high: float
    p: float
    alpha: float
    tolerance: float
    regressed: bool
    detectable: float
    """The smallest drop that would be caught with 80% power."""
    inconclusive: bool
    runs_for_5_points: int
    subjects_for_5_points: int
    newly_missed: list[str]
    newly_invalid: list[str]

    @property
    def fell(self) -> bool:
        """Whether a drop is worth showing, even if the test let it pass."""
        return self.regressed or self.high < -self.tolerance

    def __repr__(self) -> str:
        return f"<{self.metric} {self.value:+.3f}, p={self.p:.3g}>"


def shift(
    current: Arm,
    earlier: Arm,
    against: str,
    metric: str,
    alpha: float,
    tolerance: float,
    uncompared: int,
) -> Shift:
    statistic = METRICS[metric]
    subjects = [subject for subject in current.subjects if subject in earlier.subjects]
    ours, theirs = (
        [[arm.counts_of(run) for run in arm.subjects[subject]] for subject in subjects]
        for arm in (current, earlier)
    )
    rows_now, rows_then = (
        [[sum(column) for column in zip(*runs, strict=True)] for runs in side]
        for side in (ours, theirs)
    )
    interval = difference(rows_now, rows_then, statistic)
    if interval.value is None or interval.low is None or interval.high is None:
        raise EyefulError(
            f"The {metric} of {current.reviewer} is undefined on the shared subjects: "
            "they have no known defect, or one side has no finding."
        )
    test = permutation(ours, theirs, statistic)
    before = bootstrap(rows_then, statistic).value or 0.0
    column = {"precision": (1,), "recall": (3,), "f1": (1, 3)}[metric]
    units = min(sum(row[c] for row in rows) for rows in (rows_now, rows_then) for c in column)
    detectable = power.detectable(test.spread, units, alpha, tolerance)
    growth = power.growth_needed(test.spread, units, alpha)
    regressed = test.p <= alpha and -interval.value > tolerance + 1e-12
    too_weak = detectable > min(before, max(NO_REAL_CHANCE, 2 * tolerance))
    return Shift(
        current.dataset,
        current.reviewer,
        current.condition,
        metric,
        against,
        len(subjects),
        uncompared,
        before,
        before + interval.value,
        interval.value,
        interval.low,
        interval.high,
        test.p,
        alpha,
        tolerance,
        regressed,
        detectable,
        not regressed and (too_weak or uncompared > ALLOWANCE * (len(subjects) + uncompared)),
        math.ceil(growth * min(current.runs, earlier.runs)),
        math.ceil(growth * len(subjects)),
        list(_newly_missed(current, earlier, subjects))[:_MOST_LISTED],
        list(_newly_invalid(current, earlier, subjects))[:_MOST_LISTED],
    )


def _newly_missed(current: Arm, earlier: Arm, subjects: list[str]) -> Iterator[str]:
    """Defects that a smaller share of the runs finds, those lost outright first."""
    losses = []
    for subject in subjects:
        now, then = current.subjects[subject], earlier.subjects[subject]
        for index, defect in enumerate(now[0].defects):
            hits_now, hits_then = (
                sum(index in run.score(current.condition).found for run in runs)
                for runs in (now, then)
            )
            if defect.counted and (loss := hits_then / len(then) - hits_now / len(now)) > 0:
                runs = f"found in {hits_now} of {len(now)} runs, was {hits_then} of {len(then)}"
                losses.append((-loss, f"{subject}: {one_line(defect.description)} ({runs})"))
    return (line for _, line in sorted(losses))


def _newly_invalid(current: Arm, earlier: Arm, subjects: list[str]) -> Iterator[str]:
    def invalid(arm: Arm, subject: str) -> Counter[tuple[str, str]]:
        """The most times that one run made each invalid finding."""
        most: Counter[tuple[str, str]] = Counter()
        for run in arm.subjects[subject]:
            graded = run.graded(arm.condition)
            most |= Counter(_said(f) for f, grade in graded if grade.weight and not grade.valid)
        return most

    for subject in subjects:
        for place, message in invalid(current, subject) - invalid(earlier, subject):
            yield one_line(f"{subject}: {place} {message}", 300)


def _said(finding: Finding) -> tuple[str, str]:
    return finding.place, one_line(finding.message)
