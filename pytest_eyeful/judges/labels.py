"""What a judge is measured against."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pytest_eyeful.model import Defect, Finding
from pytest_eyeful.store.tables import read_rows
from pytest_eyeful.workbench import leaderboard
from pytest_eyeful.workbench.downloads import Downloads

_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "same"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "different"), False),
}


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


def published(downloads: Downloads) -> list[Label]:
    """One for each judging model, tool and golden comment of Code Review Bench."""
    return [
        Label(
            f"https://github.com/{subject}",
            Defect(golden),
            tuple(map(Finding, judged.candidates)),
            None if match is None else Finding(match),
        )
        for model in leaderboard.MODELS
        for (_, subject), judged in leaderboard.reviews(downloads, model).items()
        for golden, match in judged.credited.items()
    ]


def from_file(path: Path) -> list[Label]:
    labels = []
    for row in read_rows(path, ("finding", "defect", "same")):
        row.refuse_misspellings(("finding", "defect", "same", "group"))
        finding, defect = Finding(row.need("finding")), Defect(row.need("defect"))
        if (same := _WORDS.get(row.need("same").lower())) is None:
            raise row.error("`same` must be true or false")
        group = row.text("group") or defect.description
        labels.append(Label(group, defect, (finding,), finding if same else None))
    return labels
