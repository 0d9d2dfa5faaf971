"""Each dataset's rule for which findings are valid and which defects were found."""

from typing import Any

from pytest_eyeful.model import Subject
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.by_tests import ByTests
from pytest_eyeful.workbench import Workbench


def scorer_for(rule: str, subject: Subject, bench: Workbench, **options: Any) -> object:
    return ByTests(subject, bench) if rule == "tests" else ByJudge(subject)
