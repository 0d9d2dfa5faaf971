"""A function's modules as pytest holds them: when its reviewer was made, and at each review."""

import ast
import functools
import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from pytest_eyeful.review.function.dependencies import Dependencies, is_installed
from pytest_eyeful.review.function.differences import (
    differences,
    filled_by,
    getters,
    is_blank,
    is_cache,
)
from pytest_eyeful.review.function.state import Place, State, describe
from pytest_eyeful.review.function.syntax import mentioned, parsed

TEST_MODULE = re.compile(r"conftest|test_.*|.*_test")
Importer = Callable[[Sequence[str], Sequence[str], int], State]
"""Imports the function's module and these others afresh, and describes them with these `calls`.

The number counts such imports.
"""
_MOST_IMPORTS = 8
"""How many imports must agree before a value is taken not to vary by itself."""


class Modules:
    def __init__(self, scope: dict[str, Any], function: str, excerpt: ast.Module | None) -> None:
        self._scope, self._name, self._function = scope, scope["__name__"], function
        file = Path(os.path.abspath(scope["__file__"]))
        needs = Dependencies(file, file.parent, ())
        needs.add_module(file, self._name, excerpt)
        self.code = needs.code
        self.installed = _package_files(file, self._name) if is_installed(file) else {}
        """The modules of the function's package, where that is installed and not the project's."""
        self.code |= {name: parsed(path) for path, name in self.installed.items()}
        self._is_excerpt = excerpt is not None
        stack = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        self._was_unfinished = any(frame.f_globals is scope for frame in stack)
        self._imports: dict[tuple[tuple[str, ...], tuple[str, ...]], list[State]] = {}
        self._at_first = self._now(())

    def lost_settings(self, granted: Collection[Path], importer: Importer) -> list[str]:
        """Name what a fresh import lacks. `granted` may hold modules that no `import` names."""
        lost = self._lost(*self._at_first, importer, is_first=True)
        lost = lost or self._lost(*self._now(granted), importer, is_first=False)
        return list(dict.fromkeys(map("".join, lost)))

    def _now(self, granted: Collection[Path]) -> tuple[tuple[str, ...], State]:
        folders = tuple(f"{path}/" for path in granted)
        scopes = {}
        for name, module in list(sys.modules.items()):
            if name in self.code or (name != "__main__" and _is_within(module, folders)):
                scopes[name] = getattr(module, "__dict__", {})
        others = tuple(sorted(scopes.keys() - {self._name}))
        return others, describe(scopes | {self._name: self._scope})

    def _lost(
        self, others: tuple[str, ...], ours: State, importer: Importer, *, is_first: bool
    ) -> list[Place]:
        is_unfinished = is_first and self._was_unfinished
        # What pytest has made on first use is made in the fresh import too, and then compared.
        made = (getter for getter, place in self._getters if not is_blank(ours, place))
        calls = (*made, *{"()"}.intersection(place[-1] for place in ours))
        imports = self._imports.setdefault((others, calls), [])
        if not imports:
            imports.append(importer(others, calls, 0))
        while True:
            lost = [
                place
                for place in differences(ours, imports)
                if self._matters(place, ours, imports[0], is_first)
                if place[-1] != "()" or (place in ours and place in imports[0])
                if place in ours or not (is_unfinished and place[0] == self._name)
            ]
            if not lost or len(imports) == _MOST_IMPORTS:
                return lost
            time.sleep(0.2 * (len(imports) > 1))  # so that the clock's seconds move on
            imports.append(importer(others, calls, len(imports)))

    def _matters(self, place: Place, ours: State, fresh: State, is_first: bool) -> bool:
        # No test had run at first, so a public name was more likely filled as a setting.
        is_private = any(step.startswith(("._", "(")) and step != "()" for step in place)
        filled, defaulted = self._filled
        # What replaces a default is a setting, unless it is a flag or a library's client.
        kind = re.fullmatch(r"True|<([\w.]+)\.\w+>", ours.get(place, ""))
        if not kind or kind[1] in (*self.code, "builtins", "collections", "types", "argparse"):
            filled = filled - defaulted
        if (is_private or not is_first) and is_cache(place, fresh, filled):
            return False
        if ".__subclasses__" in place:
            return self._lists_subclasses
        if self._is_excerpt and place[0] == self._name:  # the rest of it serves the tests
            return place[1][1:] in self._used or ("globals" in self._used and place[:2] in fresh)
        return True

    @functools.cached_property
    def _getters(self) -> list[tuple[str, Place]]:
        return [
            (f"{module}.{getter}", (module, f".{name}"))
            for module, code in self.code.items()
            for getter, name in sorted(getters(code))
            if name in self._filled[1]
        ]

    @functools.cached_property
    def _filled(self) -> tuple[set[str], set[str]]:
        return filled_by(self._function, self.code.values())

    @functools.cached_property
    def _used(self) -> set[str]:
        code = self.code.get(self._name)
        return {self._function, *(mentioned(code) if code else ())}

    @functools.cached_property
    def _lists_subclasses(self) -> bool:
        return any("'__subclasses__'" in ast.dump(code) for code in self.code.values())


def _package_files(file: Path, name: str) -> dict[Path, str]:
    base = file.parents[name.count(".") + (file.stem == "__init__")]
    files: Iterable[Path] = sorted((base / name.partition(".")[0]).rglob("*.py")) or [file]
    parts = {path: path.relative_to(base).with_suffix("").parts for path in files}
    return {path: ".".join(each).removesuffix(".__init__") for path, each in parts.items()}


def _is_within(module: object, folders: tuple[str, ...]) -> bool:
    file = vars(module).get("__file__") if type(module) is type(sys) else None
    if not file or not f"{file}/".startswith(folders):
        return False
    return not is_installed(Path(file)) and not TEST_MODULE.fullmatch(Path(file).stem)
