"""What a judge is measured against."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pytest_eyeful.model import Defect, Finding
from pytest_eyeful.store.tables import read_rows


@dataclass(frozen=True)
class Label:
    """Whether any of some findings is a defect."""

    group: str
    """Its pull request. The labels of one are not independent."""
    defect: Defect
    findings: tuple[Finding, ...]
    match: Finding | None

    @property
    def for_tuning(self) -> bool:
        return hashlib.sha256(self.group.encode()).digest()[0] % 2 == 0


def from_file(path: Path) -> list[Label]:
    labels = []
    for row in read_rows(path, ("finding", "defect", "same")):
        row.refuse_misspellings(("finding", "defect", "same", "group"))
        finding, defect = Finding(row.need("finding")), Defect(row.need("defect"))
        row.need("same")
        same = row.flag("same")
        group = row.text("group") or defect.description
        labels.append(Label(group, defect, (finding,), finding if same else None))
    return labels
