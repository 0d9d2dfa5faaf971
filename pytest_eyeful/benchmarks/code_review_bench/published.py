"""Replays the findings and the verdicts that the benchmark published."""

from dataclasses import KW_ONLY, dataclass

from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.usage_log import current_log
from pytest_eyeful.model import Defect, Finding, Identity, Review, Verdict
from pytest_eyeful.progress import tell
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.scoring.judges.pairs import Pair
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.files import digest


class PublishedReviewer(Reviewer):
    """Replays a tool on Code Review Bench's leaderboard, as `model` extracted its findings."""

    needs_checkout = False

    def __init__(
        self, tool: str, *, model: str = leaderboard.DEFAULT_MODEL, deterministic: bool = False
    ) -> None:
        super().__init__(tool, deterministic)
        self._model = model

    def identity(self, context: Context) -> Identity:
        return _identity(self.name, self._model)

    def attempt(self, request: Request, number: int) -> Attempt:
        trial, downloads = request.trial, request.context.downloads
        if trial.run > 1:
            raise EyefulError(f"Only one run of {self.name} was published. Leave runs= out.")
        judged = leaderboard.review(downloads, self._model, self.name, trial.subject)
        return Attempt(Review(tuple(map(Finding, judged.candidates))))


published = PublishedReviewer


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


def published_pairs(downloads: Downloads) -> list[Pair]:
    """Give the verdicts as labels: one for each judging model, tool and golden comment."""
    for model in leaderboard.MODELS:
        for caveat in leaderboard.FILES.caveats(*leaderboard.results_of(model)):
            tell(caveat)
    return [
        Pair(
            f"https://github.com/{subject}",
            Defect(golden),
            tuple(map(Finding, judged.candidates)),
            None if match is None else Finding(match),
        )
        for model in leaderboard.MODELS
        for (_, subject), judged in leaderboard.reviews(downloads, model).items()
        for golden, match in judged.credited.items()
    ]


def _identity(name: str, model: str, caveat: str | None = None) -> Identity:
    if edits := leaderboard.FILES.edits(*leaderboard.results_of(model)):
        caveat = " ".join(leaderboard.FILES.caveats(*edits))
        return Identity(name, digest(model, [*edits.values()]), caveat=caveat)
    return Identity(name, model, caveat=caveat)
