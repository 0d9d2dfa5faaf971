"""Replays the verdicts that Code Review Bench published."""

from dataclasses import KW_ONLY, dataclass

from pytest_eyeful.llm.tab import current_tab
from pytest_eyeful.model import Defect, Finding, Identity, Verdict
from pytest_eyeful.workbench import leaderboard
from pytest_eyeful.workbench.downloads import Downloads


@dataclass(frozen=True)
class Published:
    """What `model` said of the review that `reviewers.published(tool)` replays for `subject`."""

    tool: str
    subject: str
    _: KW_ONLY
    model: str = leaderboard.DEFAULT_MODEL

    @property
    def identity(self) -> Identity:
        caveat = f"The verdicts are those that Code Review Bench published, made by {self.model}."
        return Identity("published", self.model, caveat=caveat)

    def compare(self, finding: Finding, defect: Defect) -> Verdict:
        downloads = Downloads(current_tab().meter.cache, print)
        judged = leaderboard.review(downloads, self.model, self.tool, self.subject)
        return judged.verdict(finding.message, defect.description)
