"""Judges decide whether a finding and a known defect are the same issue."""

from pytest_eyeful.judges.lexical import Lexical
from pytest_eyeful.model import Verdict

__all__ = ["Lexical", "Verdict"]
