"""Judges decide whether a finding and a known defect are the same issue."""

from pytest_eyeful.benchmarks.code_review_bench.published import Published
from pytest_eyeful.model import Verdict
from pytest_eyeful.scoring.judges.lexical import Lexical
from pytest_eyeful.scoring.judges.model import Model

__all__ = ["Lexical", "Model", "Published", "Verdict"]
