"""The statistics, for counts of your own, and the type that gates work with."""

from pytest_eyeful.figures.resampling import mcnemar, ratio
from pytest_eyeful.gate.results import Results

__all__ = ["Results", "mcnemar", "ratio"]
