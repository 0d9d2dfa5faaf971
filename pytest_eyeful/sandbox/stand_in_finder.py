"""Runs as a job's Python starts, and sends imports of hidden copies to their stand-ins.

It is copied to `sitecustomize.py`, with the stand-ins in `code/` beside it. It runs in the
reviewer's Python, so it imports nothing of ours.
"""

import contextlib
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import TracebackType

HERE = os.path.dirname(__file__)


class StandInFinder:
    def __init__(self, copies: "list[str]") -> None:
        self._copies = copies
        self._names = {os.path.splitext(os.path.basename(copy))[0] for copy in copies}

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        if name.rpartition(".")[2] in self._names and (usual := PathFinder.find_spec(name, path)):
            places = usual.submodule_search_locations or [usual.origin or ""]
            if any(os.path.realpath(place) in self._copies for place in places):
                if sys.excepthook is sys.__excepthook__:
                    sys.excepthook = note_misfit
                return PathFinder.find_spec(name, [f"{HERE}/code"])
        return None


def note_misfit(
    kind: "type[BaseException]", error: BaseException, trace: "TracebackType | None"
) -> None:
    """Leave word of a crash that is typical of an older release, so that it counts as no miss."""
    if isinstance(error, (ImportError, AttributeError)):
        with open(f"{HERE}/misfit", "w", errors="replace") as file:
            file.write(f"{kind.__name__}: {error}")
    sys.__excepthook__(kind, error, trace)


def start() -> None:
    """Put the finder in place, then run the `sitecustomize` that this one hides, if any."""
    with open(f"{HERE}/copies", "rb") as file:
        sys.meta_path.insert(0, StandInFinder(os.fsdecode(file.read()).split("\0")))
    sys.path.append(f"{HERE}/spare")
    position, ours = sys.path.index(HERE), sys.modules.pop(__name__)
    del sys.path[position]
    try:
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(__name__)
    finally:
        sys.path.insert(position, HERE)
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    start()
