"""The scoring rules that any dataset can use, by the name that `score=` takes."""

from collections.abc import Callable

from pytest_eyeful.context import Context
from pytest_eyeful.model import Subject, Trial
from pytest_eyeful.scoring.augmented import Augmented, Classifier
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.scoring.optional import ExcusingOptional

RULES: dict[str, Callable[[Subject, Trial, Context], object]] = {
    "judge": lambda subject, trial, context: ByJudge(subject),
    "tests": lambda subject, trial, context: ExcusingOptional(ByTests(subject, context), subject),
    "augmented": lambda subject, trial, context: Augmented(Classifier(subject, context)),
}
