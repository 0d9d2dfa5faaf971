"""The benchmark's published verdicts, as labels to measure a judge against."""

from pytest_eyeful.benchmarks.code_review_bench import leaderboard
from pytest_eyeful.model import Defect, Finding
from pytest_eyeful.progress import tell
from pytest_eyeful.scoring.judges.pairs import Pair
from pytest_eyeful.store.downloads import Downloads


def published(downloads: Downloads) -> list[Pair]:
    """One for each judging model, tool and golden comment of Code Review Bench."""
    for model in leaderboard.MODELS:
        for caveat in leaderboard.edits(*leaderboard.results_of(model)).caveats:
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
