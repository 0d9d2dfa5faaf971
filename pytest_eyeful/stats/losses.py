"""The defects and findings behind a drop."""

from collections import Counter

from pytest_eyeful.model import Finding
from pytest_eyeful.stats.reviewer_runs import ReviewerRuns
from pytest_eyeful.text import count, one_line

_MOST_LISTED = 200


def newly_missed(current: ReviewerRuns, earlier: ReviewerRuns) -> list[str]:
    """Defects that a smaller share of the runs finds, those lost outright first."""
    losses = []
    for subject in _shared(current, earlier):
        now, then = current.subjects[subject], earlier.subjects[subject]
        for index, defect in enumerate(now[0].defects):
            hits_now, hits_then = (
                sum(index in run.score(current.condition).found for run in runs)
                for runs in (now, then)
            )
            if defect.counted and (loss := hits_then / len(then) - hits_now / len(now)) > 0:
                runs = f"found in {hits_now} of {count(len(now), 'run')}"
                was = f"was {hits_then} of {len(then)}"
                losses.append((-loss, f"{subject}: {one_line(defect.description)} ({runs}, {was})"))
    return [line for _, line in sorted(losses)[:_MOST_LISTED]]


def newly_invalid(current: ReviewerRuns, earlier: ReviewerRuns) -> list[str]:
    def invalid(side: ReviewerRuns, subject: str) -> Counter[tuple[str, str]]:
        """The most times that one run made each invalid finding."""
        most: Counter[tuple[str, str]] = Counter()
        for run in side.subjects[subject]:
            graded = run.graded(side.condition)
            most |= Counter(_said(f) for f, grade in graded if grade.weight and not grade.valid)
        return most

    return [
        one_line(f"{subject}: {place} {message}", 300)
        for subject in _shared(current, earlier)
        for place, message in invalid(current, subject) - invalid(earlier, subject)
    ][:_MOST_LISTED]


def _shared(current: ReviewerRuns, earlier: ReviewerRuns) -> list[str]:
    return [subject for subject in current.subjects if subject in earlier.subjects]


def _said(finding: Finding) -> tuple[str, str]:
    return finding.place, one_line(finding.message)
