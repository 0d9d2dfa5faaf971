"""Spares each process the work that pytest and Python would otherwise do in vain."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

import pytest

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _OurModules:
    """Finds them before pytest, which would compile each again in order to rewrite its asserts.

    That takes a second in every worker, on a new CI machine or where bytecode is not written.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_eyeful.") else None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    sys.meta_path.insert(0, finder := _OurModules())
    early_config.add_cleanup(lambda: sys.meta_path.remove(finder))


def collect_garbage_seldom(config: pytest.Config) -> None:
    """Modules, items and records live to the end of the run, so most searches find none."""
    if 0 < (usual := gc.get_threshold())[0] < _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        config.add_cleanup(lambda: gc.set_threshold(*usual))


def load_statistics() -> None:
    """NumPy and SciPy each start a thread for every core, which would spin for 0.1 s."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBLAS_THREAD_TIMEOUT", os.environ.get("OPENBLAS_THREAD_TIMEOUT", "4"))
        importlib.import_module("pytest_eyeful.figures.resampling")
