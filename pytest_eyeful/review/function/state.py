"""Describes what modules hold, in a form that is the same in any process that holds the same.

pytest and the sandbox both run this, so it imports only the standard library.
"""

import collections
import configparser
import contextlib
import contextvars
import dataclasses
import datetime
import enum
import functools
import inspect
import io
import numbers
import re
import threading
import types
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath
from typing import Any

Place = tuple[str, ...]
"""A module's name, and then steps such as `.LIMITS` and `['lines']`."""
State = dict[Place, str]

_PLAIN = (
    *(types.NoneType, numbers.Number, str, bytes, range, enum.Enum, PurePath),
    *(datetime.timedelta, datetime.date),
)
_MAPPINGS = (
    *(dict, types.MappingProxyType, collections.ChainMap, collections.UserDict),
    *(configparser.RawConfigParser, configparser.SectionProxy),
)
_WRAPPERS = {
    functools.partial: ("func", "args", "keywords"),
    types.MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
}
_RESERVED = re.compile(r"_\w+_|@.*")
"""Names that Python, enums and pytest's rewriting of asserts keep for themselves."""
_MARKS_OF_A_MODEL = ("__pydantic_fields_set__", "__attrs_attrs__", "__struct_fields__")
_MACHINERY = ("logging", "threading", "queue", "asyncio", "concurrent", "random", "rich")
"""Packages whose objects change by being used, or with the terminal."""


def describe(scopes: Mapping[str, Mapping[str, Any]], *, calls: Collection[str] = ()) -> State:
    """Describe every value that can be reached from the globals of these modules.

    That includes what a cached `settings()` has returned. The getters in `calls`, each named as
    "module.function", are called first. If "()" is among them, so is every cached one.
    """
    for module, _, name in (each.rpartition(".") for each in calls):
        with contextlib.suppress(Exception, SystemExit):
            scopes[module][name]()
    state: State = {}
    for module, scope in scopes.items():
        for name, value in list(scope.items()):
            is_submodule = _is(value, types.ModuleType) and _label(value) == f"{module}.{name}"
            if not _RESERVED.fullmatch(name) and not is_submodule:
                state.update(_walk((module, f".{name}"), value, scopes, "()" in calls))
    return state


def _walk(start: Place, top: Any, own: Collection[str], calls: bool) -> Iterator[tuple[Place, str]]:
    waiting, seen = collections.deque([(start, top)]), {}
    while waiting:
        place, value = waiting.popleft()
        # Any object may refuse to be looked at, and then it does so on both sides.
        with contextlib.suppress(Exception):
            yield place, _label(value)
            if type(value) is str and " " in value:
                # A prompt that holds today's date can still be compared by its other words.
                yield (*place, ""), re.sub(r"\d+", "", value)
            elif _is(value, tuple) or not (_is(value, _PLAIN) or id(value) in seen):
                seen[id(value)] = value
                waiting += [((*place, step), part) for step, part in _parts(value, own)]
                if _is_getter(value, own) and (calls or value.cache_info().currsize):
                    waiting.append(((*place, "()"), value()))


def _is_getter(value: Any, own: Collection[str]) -> bool:
    is_cached = _is(value, functools._lru_cache_wrapper) and value.__module__ in own
    return is_cached and not inspect.signature(value).parameters


def _label(value: Any) -> str:
    """Say what a value is, apart from its parts and with no address."""
    if _is(value, _PLAIN):
        return repr(value)
    if _is(value, re.Pattern):
        return f"{value.pattern!r} {value.flags}"
    if _is(value, types.ModuleType):
        return str(value.__name__)
    if _is(value, types.FunctionType):
        code = value.__code__
        return f"{value.__globals__.get('__name__')}.{code.co_qualname}:{code.co_firstlineno}"
    if _is(value, (type, types.BuiltinFunctionType)):
        return f"{value.__module__}.{value.__qualname__}"
    return "<stream>" if _is(value, io.IOBase) else f"<{_label(type(value))}>"


def _parts(value: Any, own: Collection[str]) -> Iterator[tuple[str, object]]:
    kind = type(value)
    if _is(value, _MAPPINGS):
        if not ("PATH" in value and "HOME" in value):  # a copy of the environment
            yield from ((f"[{_key(key)}]", each) for key, each in list(value.items()))
    elif _is(value, (list, tuple, collections.deque)):
        yield from ((f"[{number}]", each) for number, each in enumerate(value))
    elif _is(value, (set, frozenset)):
        yield from ((f"[{_key(each)}]", True) for each in value)
    elif kind is contextvars.ContextVar:
        yield ".get()", value.get()
    elif _is(value, threading.local):
        yield from ((f".{name}", each) for name, each in list(vars(value).items()))
    elif kind in _WRAPPERS:
        yield from ((f".{name}", getattr(value, name)) for name in _WRAPPERS[kind])
    elif _is(value, type):
        if value.__module__ in own:
            yield from _members(value)
    elif kind is types.FunctionType and value.__globals__.get("__name__") in own:
        yield from _captured(value)
        yield from _attributes(value).items()
    elif kind is types.FunctionType and "__name__" not in value.__globals__:
        yield ".__code__", value.__code__  # A template is compiled to this, and holds a prompt.
    elif kind is types.CodeType:
        yield ".co_consts", value.co_consts
    elif not _is(value, (types.ModuleType, io.IOBase)):
        yield from _fields(value, own)


def _fields(value: object, own: Collection[str]) -> Iterator[tuple[str, object]]:
    """Give all of a record, but only the public settings of a library's object."""
    kind = type(value)
    is_record = dataclasses.is_dataclass(kind) or kind.__name__.endswith("Namespace")
    is_whole = kind.__module__ in own or is_record
    is_model = any(hasattr(kind, mark) for mark in _MARKS_OF_A_MODEL)
    if is_whole or kind.__module__.partition(".")[0] not in _MACHINERY:
        for step, each in _attributes(value).items():
            is_plain = _is(each, (*_PLAIN, types.FunctionType)) and not hasattr(kind, step[1:])
            is_setting = step[1] != "_" and (is_plain or is_model)
            if is_whole or is_setting or step in (".__wrapped__", ".registry"):
                yield step, each


def _members(kind: type) -> Iterator[tuple[str, object]]:
    for name, each in list(vars(kind).items()):
        if not _RESERVED.fullmatch(name) or _is(each, types.FunctionType):
            yield f".{name}", each
    yield ".__subclasses__", set(type.__subclasses__(kind))


def _captured(function: types.FunctionType) -> Iterator[tuple[str, object]]:
    """Give the defaults of its arguments, and the variables of its closure."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    values = dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))
    values |= function.__kwdefaults__ or {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # the variable has no value yet
            values[name] = cell.cell_contents
    return ((f"({name})", each) for name, each in values.items())


def _attributes(value: object) -> dict[str, object]:
    """Read them without running a property or `__getattr__`."""
    found: dict[str, object] = {}
    with contextlib.suppress(AttributeError):
        found |= object.__getattribute__(value, "__dict__")
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items():
            if inspect.ismemberdescriptor(slot):
                with contextlib.suppress(AttributeError):
                    found[name] = slot.__get__(value)
    kept = (name for name in found if name == "__wrapped__" or not _RESERVED.fullmatch(name))
    return {f".{name}": found[name] for name in kept}


def _key(value: Any) -> str:
    return ", ".join(map(_key, value)) if _is(value, tuple) else _label(value)


def _is(value: object, kinds: type | tuple[type, ...]) -> bool:
    """Test the real type, since `isinstance` would wake a lazy proxy."""
    return issubclass(type(value), kinds)
