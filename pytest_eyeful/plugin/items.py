"""Tells our test items apart. Every pytest run loads this, so it imports nothing of ours."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_eyeful.model import Trial
    from pytest_eyeful.review.reviewer import Reviewer
    from pytest_eyeful.subjects.dataset import Dataset, Entry

CASE = "_eyeful_case"
"""The fixture that the `eyeful` marker parametrizes."""

# What workers attach to reports. Only plain data: anything richer can abort xdist.
RECORD, CACHED, RESCORED = "eyeful_record", "eyeful_cached", "eyeful_rescored"


@dataclass(frozen=True, slots=True)
class Case:
    """The parameters of one item that makes a review."""

    dataset: "Dataset"
    entry: "Entry"
    reviewer: "Reviewer"
    trial: "Trial"


def case_of(item: pytest.Item) -> Case | None:
    case = item.callspec.params.get(CASE) if hasattr(item, "callspec") else None
    return case if isinstance(case, Case) else None


def is_gate(item: pytest.Item) -> bool:
    return item.get_closest_marker("eyeful_gate") is not None
