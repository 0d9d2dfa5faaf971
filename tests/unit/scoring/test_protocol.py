from types import SimpleNamespace

import pytest

from pytest_eyeful import EyefulError
from pytest_eyeful.model import Defect, Finding, Verdict
from pytest_eyeful.scoring.protocol import ask


@pytest.mark.parametrize("answer", [True, Verdict("no")])
def test_an_answer_that_is_no_plain_verdict_is_refused(answer):
    judge = SimpleNamespace(compare=lambda finding, defect: answer)
    with pytest.raises(EyefulError, match="whose match is True or False"):
        ask(judge, Finding("Rename this"), [Defect("It divides by zero")])
