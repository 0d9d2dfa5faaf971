"""Replays the findings and the verdicts that the benchmark published."""

from dataclasses import KW_ONLY, dataclass

from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.model import Defect, Finding, Identity, Review, Verdict
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.files import digest


def published(
    tool: str, *, model: str = leaderboard.DEFAULT_MODEL, deterministic: bool = False
) -> Reviewer:
    """Replay a tool on Code Review Bench's leaderboard, as `model` extracted its findings."""
    return _PublishedReviewer(tool, model, deterministic)


class _PublishedReviewer(Reviewer):
    needs_checkout = False

    def __init__(self, tool: str, model: str, deterministic: bool) -> None:
        super().__init__(tool, deterministic)
        self._model = model

    def identity(self, context: Context) -> Identity:
        return _identity(self.name, self._model)

    def attempt(self, request: Request, number: int) -> Attempt:
        trial = request.trial
        if trial.run > 1:
            raise EyefulError(f"Only one run of {self.name} was published. Leave runs= out.")
        judged = leaderboard.review(
            request.context.downloads, self._model, self.name, trial.subject
        )
        return Attempt(Review(tuple(map(Finding, judged.candidates))))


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
        return _identity("published", self.model, caveat)

    def compare(self, finding: Finding, defect: Defect) -> Verdict:
        downloads = Downloads(current_log().meter.cache, print)
        judged = leaderboard.review(downloads, self.model, self.tool, self.subject)
        return judged.compare(finding, defect)


def _identity(name: str, model: str, caveat: str | None = None) -> Identity:
    edits = leaderboard.edits(*leaderboard.results_of(model))
    if edits.names:
        return Identity(name, digest(model, edits.hashes), caveat=" ".join(edits.caveats))
    return Identity(name, model, caveat=caveat)
