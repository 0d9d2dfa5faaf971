"""What running reproductions kept, stopped and lost."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from pytest_eyeful.figures.resampling import Estimate, Interval, difference, ratio
from pytest_eyeful.figures.reviewer_runs import ReviewerRuns
from pytest_eyeful.model import CHECKS, Check, Verification

_Test = Callable[[Verification, bool], bool]
"""It takes a finding's verification, and whether the finding is valid."""


class Execution(Struct, frozen=True):
    stopped_at: dict[Check, int]
    oracles: dict[str, int]
    blocking_precision: Estimate
    reproduced_precision: Estimate
    """The precision of blocking findings, if every reproduction could block."""
    blocking_minus_reproduced: Interval


def execution_of(side: ReviewerRuns) -> tuple[Estimate | None, Estimate | None, Execution | None]:
    """Measure the verifiable rate, the verification loss, and the detail behind them."""
    if side.condition != "execution":
        return None, None, None
    # Validity comes from the whole archive, or what verification dropped would not be seen.
    subjects = [
        [
            (finding.verification or Verification(), grade.valid)
            for run in runs
            if "execution" in run.scores
            for finding, grade in run.graded("none")
        ]
        for runs in side.subjects.values()
    ]

    def shares(part: _Test, whole: _Test) -> list[tuple[int, int]]:
        wholes = ([each for each in subject if whole(*each)] for subject in subjects)
        return [(sum(part(*each) for each in members), len(members)) for members in wholes]

    checks = [check for subject in subjects for check, _ in subject]
    stops = Counter(check.stopped_at for check in checks)
    blocking = shares(lambda _, valid: valid, lambda check, _: check.blocking)
    reproduced = shares(lambda _, valid: valid, lambda check, _: check.reproduced)
    return (
        ratio(shares(lambda check, _: check.verified, lambda check, _: check.executed)),
        ratio(shares(lambda check, _: not check.reproduced, lambda _, valid: valid)),
        Execution(
            {gate: stops[gate] for gate in CHECKS},
            dict(sorted(Counter(str(check.oracle) for check in checks if check.oracle).items())),
            ratio(blocking),
            ratio(reproduced),
            difference(blocking, reproduced),
        ),
    )
