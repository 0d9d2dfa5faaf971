"""Each dataset's rule for which findings are valid and which defects were found."""

from typing import Any

from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.model import Subject, Trial
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.scoring.code_review_bench import ByBenchmarkRule, ByOfficialJudge
from pytest_eyeful.scoring.harness import ByHarness
from pytest_eyeful.scoring.review_bench import ByGolden, ByImportedScores
from pytest_eyeful.workbench import Workbench
from pytest_eyeful.workbench.inquiry import Inquiry


def scorer_for(trial: Trial, subject: Subject, bench: Workbench, **options: Any) -> object:
    """`options` come from the subject's entry in its dataset."""
    augmented = trial.rule.endswith("augmented")
    match trial.rule:
        case "tests":
            return ByTests(subject, bench)
        case "resolved":
            return ByTests(subject, bench, _fix_agent(subject))
        case "official-harness":
            return ByHarness(subject, bench, _fix_agent(subject), **options)
        case "benchmark-rule":
            return ByBenchmarkRule(subject)
        case "official-judge":
            return ByOfficialJudge(subject, bench, **options)
        case "grounded" | "augmented":
            return ByGolden(subject, augmented)
        case "official-grounded" | "official-augmented":
            return ByImportedScores(subject, augmented, trial, **options)
    return ByJudge(subject)


def _fix_agent(subject: Subject) -> Inquiry | None:
    endpoint = endpoints.for_judge()
    return Inquiry(endpoint, subject.change) if endpoint else None
