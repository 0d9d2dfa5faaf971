"""The statistics, for counts of your own, and the types that gates work with."""

from pytest_eyeful.stats.resampling import mcnemar, ratio
from pytest_eyeful.stats.results import Results

__all__ = ["Results", "mcnemar", "ratio"]
