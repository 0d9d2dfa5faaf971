"""`reviewers.Function`: a `Command` whose program calls the user's function."""

import ast
import dataclasses
import glob
import inspect
import json
import math
import os
import tokenize
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Halt, Unreadable
from pytest_eyeful.llm.secrets import is_credential, redact
from pytest_eyeful.model import Change, Review
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.review.command import PROGRAMS, Command
from pytest_eyeful.review.function.dependencies import Dependencies, names_a_prompt
from pytest_eyeful.review.function.excerpt import excerpt
from pytest_eyeful.review.function.modules import TEST_MODULE, Modules
from pytest_eyeful.review.function.state import State
from pytest_eyeful.review.launch import Launch
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.review.variables import OF_THE_GATEWAY, OF_THE_SANDBOX, Reads
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.sandbox.scratch import read_left_file
from pytest_eyeful.sandbox.stand_ins import run_with_stand_ins
from pytest_eyeful.store.files import digest, file_digest
from pytest_eyeful.text import one_line, tail

_LARGEST_STATE = 1 << 30


class Function(Command):
    """Calls `function(change, **params)` in the sandbox. `options` are those of Command."""

    _usual_format = "prose"

    def __init__(
        self,
        name: str,
        function: Callable[..., object],
        *,
        params: Mapping[str, object] | None = None,
        **options: Any,
    ) -> None:
        program = "call_bot.py" if options.get("github") else "call_function.py"
        argv = ["python", "-P", str(PROGRAMS / program), "{out}"]
        super().__init__(name, argv, **options)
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
        self._excerpt: str | None = None
        if TEST_MODULE.fullmatch(self._file.stem) or "pytest" in scope:
            with tokenize.open(self._file) as source:
                self._excerpt = excerpt(source.read(), self._function)
        self._code = None if self._excerpt is None else ast.parse(self._excerpt)
        self._import_path: list[Path] = []
        self._modules = Modules(scope, self._function, self._code)
        self._environment = dict(os.environ)
        """pytest's, as its modules were imported."""
        self._unchecked = ""
        """Why its modules could not be compared for the latest review."""

    def check_set_up(self, request: Request) -> None:
        super().check_set_up(request)
        granted = self._launch(request.context).granted
        try:
            lost = self._modules.lost_settings(granted, partial(self._import, request))
            self._unchecked = ""
        except Unreadable as error:  # the review will most likely fail too, and say more
            lost, self._unchecked = [], str(error)
        if lost:
            names = redact(", ".join(lost[:5]), self._credentials(os.environ).values())
            raise Halt(
                f"Reviewer {self.name}: pytest and the sandbox differ in {one_line(names, 400)}. "
                "The sandbox imports the reviewer afresh, so what a helper, a plugin, a fixture or "
                "a test has set would not be measured. Pass the setting in params= and apply it "
                f"inside {self._function}(), or in env= if it comes from a variable. If it "
                "is only made on first use, make it in a function that takes no argument."
            )

    def check_review(self, review: Review) -> None:
        super().check_review(review)
        if self._unchecked and not review.failure and not review.forbidden_reads:
            raise Halt(
                f"Reviewer {self.name}: its settings cannot be checked, since its modules cannot "
                "be imported without a model and real keys. Move that work into "
                f"{self._function}().\n{self._unchecked}"
            )

    def _new_launch(self, context: Context) -> Launch:
        needs, code = Dependencies(self._file, context.root, context.answers), self._code
        needs.add_module(self._file, self._module, code)
        needs.add_prompts(map(glob.escape, filter(names_a_prompt, self._texts)), self._file)
        self._import_path = needs.import_path
        launch = super()._new_launch(context).tracking(sorted(needs.paths), needs.folders)
        names = sorted(os.path.relpath(path, self._file.parent) for path in needs.paths)
        call = (self._module, self._function, self._params, code and ast.unparse(code), names)
        return dataclasses.replace(launch, content=digest(launch.content, call))

    @property
    def _arguments(self) -> str:
        return self._params

    def _new_reads(self, context: Context) -> Reads:
        reads = super()._new_reads(context)
        for code in self._modules.code.values():
            reads.add_python(code)
        return reads

    def _program_sources(self, context: Context) -> list[str]:
        return [*super()._program_sources(context), *map(file_digest, self._modules.installed)]

    def _import(
        self, request: Request, others: Sequence[str], calls: Sequence[str], number: int
    ) -> State:
        """Import its modules in the sandbox, with no model and no network, and describe them."""
        context, launch = request.context, self._launch(request.context)
        env = launch.env | self._like_pytest(context, number)
        policy = launch.policy(request.change, context)
        with working_copy(request.change) as (scratch, checkout):
            argv = (*launch.argv[:2], f"{PROGRAMS}/describe_modules.py", f"{scratch}/state.json")
            job = Job(argv, scratch, checkout, env, policy, self._timeout)
            orders = {"others": others, "calls": calls, "disturbed": number % 2}
            job = self._with_call(job, request.change, **orders)
            outcome = run_with_stand_ins(context.sandbox, job)
            described = read_left_file(scratch / "state.json", scratch, _LARGEST_STATE)
        try:
            return {tuple(place): label for place, label in json.loads(described or "")}
        except ValueError:
            raise Unreadable(outcome.stopped or tail(outcome.stderr, 1000)) from None

    def _like_pytest(self, context: Context, number: int) -> dict[str, str]:
        """Give an import pytest's values of the variables that differ on purpose in a review.

        A credential's stand-in differs for each import, so what is made of it is never compared.
        """
        ours, hidden = self._environment, self._credentials(self._environment)
        unseen = {*self._declared, *filter(OF_THE_GATEWAY.fullmatch, ours)} - self._env.keys()
        names = {*unseen, *self._env, *self._variables_read(context)}
        # A library may read any key. A path that only looks like one must not stop Python.
        names.update(name for name in hidden if not name.startswith(("PYTHON", "LD_", "DYLD_")))
        names = {name for name in names if not OF_THE_SANDBOX.fullmatch(name)}
        env = {name: ours[name] for name in ours.keys() & names}
        for name, value in env.items():
            # What no review gets may be a key under any name.
            is_doubtful = name in unseen and is_credential(value) and not name.endswith("MODEL")
            if name in hidden or is_doubtful:
                stand_in = str(number + 1) * (8 + number)
                forms = {"{": f'{{"a": "{stand_in}"}}', "http": f"http://127.0.0.1/{stand_in}"}
                env[name] = next((forms[s] for s in forms if value.startswith(s)), stand_in)
        return env | {name: ours[name] for name in ours.keys() & {"PATH", "LANG"} if number % 2}

    def _prepared(self, job: Job, request: Request) -> Job:
        return self._with_call(job, request.change)

    def _with_call(self, job: Job, change: Change, **more: object) -> Job:
        call = {
            "module": self._module,
            "file": self._file,
            "excerpt": self._excerpt,
            "import_path": self._import_path,
            "function": self._function,
            "params": self._params,
            "change": msgspec.structs.replace(change, checkout=job.cwd),
            **more,
        }
        (file := job.scratch / "call.json").write_bytes(msgspec.json.encode(call, enc_hook=str))
        return dataclasses.replace(job, argv=(*job.argv, str(file)))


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
