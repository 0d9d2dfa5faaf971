"""What a judge is measured against."""

from dataclasses import dataclass
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.grouping import is_in_dev
from pytest_eyeful.model import Defect, Finding
from pytest_eyeful.store.tables import read_rows


@dataclass(frozen=True)
class Pair:
    """Whether any of some findings is a defect."""

    group: str
    """Its pull request. The pairs of one are not independent."""
    defect: Defect
    findings: tuple[Finding, ...]
    match: Finding | None

    @property
    def for_tuning(self) -> bool:
        return is_in_dev(self.group)


def holds_labels(path: Path) -> bool:
    """Whether it is a labels file, and not a file of pairs."""
    try:
        first = read_rows(path, ("subject", "message"))[0].fields
    except EyefulError:  # Reading it as pairs says what is wrong.
        return False
    return "finding" not in first and ("subject" in first or "message" in first)


def from_file(path: Path) -> list[Pair]:
    pairs = []
    for row in read_rows(path, ("finding", "defect", "same")):
        row.refuse_misspellings(("finding", "defect", "same", "group"))
        finding, defect = Finding(row.need("finding")), Defect(row.need("defect"))
        row.need("same")
        same = row.flag("same")
        group = row.text("group") or defect.description
        pairs.append(Pair(group, defect, (finding,), finding if same else None))
    return pairs
