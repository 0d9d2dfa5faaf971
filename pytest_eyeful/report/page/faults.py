"""Each reviewer's missed defects and the kinds of its false alarms, for the page's lists."""

from collections.abc import Sequence
from typing import Any

from pytest_eyeful.figures.reviewer_runs import ReviewerRuns, as_reported
from pytest_eyeful.model import Record
from pytest_eyeful.report import kinds
from pytest_eyeful.report.page.subjects import Subjects


def of_dataset(records: Sequence[Record], subjects: Subjects) -> list[dict[str, Any]]:
    sides = [side.needed for side in as_reported(records)]
    return [_of_reviewer(side, sides, subjects) for side in sides]


def _of_reviewer(side: ReviewerRuns, sides: list[ReviewerRuns], known: Subjects) -> dict[str, Any]:
    numbers = {name: known[side.dataset, side.rule, name].number for name in side.planned}
    near = kinds.near_misses(side)
    misses = [
        {
            "subject": numbers[hit[0]],
            "defect": hit[1],
            "category": kinds.category_of(side.defect(*hit)),
            "near": near.get(hit),
            "foundBy": [n for n, other in enumerate(sides) if other.found.get(hit)],
        }
        for hit, is_found in side.found.items()
        if not is_found
    ]
    alarms = {
        f"{numbers[a.record.trial.subject]} {a.record.trial.run} {a.number}": a.kind.name
        for a in kinds.with_kinds(side)
    }
    return {"reviewer": side.reviewer, "misses": misses, "kinds": alarms}
