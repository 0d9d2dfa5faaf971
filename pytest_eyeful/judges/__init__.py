"""Judges decide whether a finding and a known defect are the same issue."""

from pytest_eyeful.judges.lexical import Lexical
from pytest_eyeful.judges.model import Model
from pytest_eyeful.judges.published import Published
from pytest_eyeful.model import Verdict

__all__ = ["Lexical", "Model", "Published", "Verdict"]
