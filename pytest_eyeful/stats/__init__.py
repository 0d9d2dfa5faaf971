"""The statistics, for counts of your own, and the types that gates work with.

These names load on first use, since workers need other parts of this package but not numpy.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_eyeful.stats.resampling import mcnemar, ratio
    from pytest_eyeful.stats.results import Results

__all__ = ["Results", "mcnemar", "ratio"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "results" if name == "Results" else "resampling"
    return getattr(importlib.import_module(f"{__name__}.{home}"), name)
