"""`reviewers.Function`: a `Command` whose program calls the user's function."""

import ast
import dataclasses
import glob
import inspect
import math
import os
import re
import tokenize
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change
from pytest_eyeful.review.adapter import PROGRAMS, Adapter
from pytest_eyeful.review.command import Command
from pytest_eyeful.review.function.dependencies import Dependencies, is_installed, names_a_prompt
from pytest_eyeful.review.function.excerpt import excerpt
from pytest_eyeful.review.function.lost_settings import lost_setting
from pytest_eyeful.review.launch import Launch
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.store.files import digest

_TEST_MODULE = re.compile(r"conftest|test_.*|.*_test")


class Function(Command):
    """Calls `function(change, **params)` in the sandbox. `options` are those of Command."""

    def __init__(
        self,
        name: str,
        function: Callable[..., object],
        *,
        params: Mapping[str, object] | None = None,
        **options: Any,
    ) -> None:
        argv = ["python", "-P", str(PROGRAMS / "call_function.py"), "{out}"]
        super().__init__(name, argv, **{"format": "prose", **options})
        try:
            if self.image:
                raise EyefulError("a function runs in pytest's Python, so it takes no image=.")
            scope = _scope_of(function)
            self._params = _checked(params or {}, function)
            self._texts = list(_texts_in(dict(params or {})))
        except EyefulError as error:
            raise EyefulError(f"Reviewer {name}: {error}") from None
        self._function, self._module = function.__name__, scope["__name__"]
        self._file = Path(os.path.abspath(scope["__file__"]))
        self._is_among_tests = bool(_TEST_MODULE.fullmatch(self._file.stem)) or "pytest" in scope
        self._made_in = set(_calling_files())
        self._excerpt: str | None = None
        self._import_path: list[Path] = []
        self.adapted(Adapter(prepare=self._with_call))

    def _new_launch(self, context: Context) -> Launch:
        code = None
        if self._is_among_tests:
            with tokenize.open(self._file) as source:
                self._excerpt = excerpt(source.read(), self._function)
            code = ast.parse(self._excerpt)
        needs = Dependencies(self._file, context.root, context.answers)
        needs.add_module(self._file, self._module, code)
        needs.add_prompts(map(glob.escape, filter(names_a_prompt, self._texts)), self._file)
        self._refuse_lost_settings(needs.paths, context.root)
        self._import_path = needs.import_path
        launch = super()._new_launch(context).tracking(sorted(needs.paths), needs.folders)
        names = sorted(os.path.relpath(path, self._file.parent) for path in needs.paths)
        call = (self._module, self._function, self._params, code and ast.unparse(code), names)
        return dataclasses.replace(launch, content=digest(launch.content, call))

    def _refuse_lost_settings(self, granted: set[Path], root: Path) -> None:
        files = self._made_in | ({self._file} if self._is_among_tests else set())
        folders = {up for file in files for up in file.parents if up.is_relative_to(root)}
        files |= {folder / "conftest.py" for folder in folders}
        for file in sorted(filter(Path.is_file, files - granted)):
            sandboxed = self._excerpt if file == self._file else None
            if lost := lost_setting(file, {self._file, *granted}, sandboxed or ""):
                line, code = lost
                raise EyefulError(
                    f"{os.path.relpath(file, root)}:{line}: "
                    f"`{code}` may change the reviewer's code in pytest, but the "
                    "sandbox imports that code afresh, so the change would not be measured. Pass "
                    f"the setting in params= and apply it inside {self._function}()."
                )

    def _with_call(self, job: Job, change: Change) -> Job:
        call = {
            "module": self._module,
            "file": self._file,
            "excerpt": self._excerpt,
            "import_path": self._import_path,
            "function": self._function,
            "params": self._params,
            "change": msgspec.structs.replace(change, checkout=job.cwd),
        }
        (file := job.scratch / "call.json").write_bytes(msgspec.json.encode(call, enc_hook=str))
        return dataclasses.replace(job, argv=(*job.argv, str(file)))


def _calling_files() -> Iterator[Path]:
    """The user's files on the stack, up to the nearest test module."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        file = Path(os.path.abspath(frame.f_code.co_filename))
        if file.suffix == ".py" and not is_installed(file):
            yield file
            if _TEST_MODULE.fullmatch(file.stem):
                return


def _scope_of(function: Callable[..., object]) -> dict[str, Any]:
    """The globals of its module, where the sandbox will look it up by name."""
    scope: dict[str, Any] = getattr(inspect.unwrap(function), "__globals__", {})
    name = getattr(function, "__name__", "")
    if scope.get(name) is not function or not os.path.isfile(scope.get("__file__", "")):
        shown = getattr(function, "__qualname__", type(function).__name__)
        raise EyefulError(
            f"{shown} cannot be called in the sandbox. Define the function with `def` at the top "
            "level of a file: not as a lambda, a method, a partial or inside another function. "
            "Pass its settings as params=."
        )
    return scope


def _checked(params: Mapping[str, object], function: Callable[..., object]) -> str:
    """`params` as a Python literal."""
    if not isinstance(params, Mapping):
        raise EyefulError("params= must be a dict of the function's arguments.")
    try:
        inspect.signature(function).bind("change", **params)
    except TypeError as error:
        raise EyefulError(f"{function.__name__}(change, **params) would fail: {error}.") from None
    return repr(dict(sorted(params.items())))


def _texts_in(value: object) -> Iterator[str]:
    """The strings within `value`, which must be plain data."""
    if type(value) is str:
        yield value
    elif type(value) is dict:
        yield from _texts_in(list(value.items()))
    elif type(value) is list or type(value) is tuple:
        for each in value:
            yield from _texts_in(each)
    elif not (
        value is None
        or type(value) in (bool, int)
        or (type(value) is float and math.isfinite(value))
    ):
        raise EyefulError(
            f"params= holds a {type(value).__name__}. It takes only text, finite numbers, "
            "booleans, None, and lists, tuples and dicts of them. Give a path as text, and make "
            "any other object inside the function."
        )
