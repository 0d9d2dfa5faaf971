"""Names and versions the judge, the scorer and the verifier, also where the user wrote them."""

import functools
import inspect
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from pytest_eyeful.model import Identity
from pytest_eyeful.store.files import digest, file_digest

_DEEPEST = 5
_first_seen: dict[int, tuple[object, str]] = {}
"""Settings are read before a judge's first use, since it may keep a log or a cache in them."""


def identify(worker: Any) -> Identity:
    """Compute a version from its code and its settings, if it has none of its own."""
    kind = worker.__class__
    inherited = getattr(worker, "identity", None)
    inherited = inherited if isinstance(inherited, Identity) else None
    if inherited and (_is_ours(kind) or "identity" in vars(kind)):
        return inherited
    name = str(getattr(worker, "name", inherited.name if inherited else kind.__name__))
    version, settings = getattr(worker, "version", None), ""
    if version is None:
        version = [_source(kind), list(_simple_attributes(worker))]
        settings = digest(_settings_of_class(kind), _settings_of(worker))
    if not inherited:
        return Identity(name, digest(repr(version)), settings=settings)
    version = digest(inherited.version, repr(version))
    return Identity(name, version, inherited.model, inherited.caveat, settings)


def _simple_attributes(worker: object) -> Iterator[object]:
    for _, value in sorted(getattr(worker, "__dict__", {}).items()):
        if hasattr(value, "identity"):
            yield identify(value).version
        elif isinstance(value, str | float | int | None):
            yield value


def _settings_of(worker: object) -> str:
    if id(worker) not in _first_seen:
        _first_seen[id(worker)] = worker, digest(_described(_attributes(worker)))
    return _first_seen[id(worker)][1]


@functools.lru_cache(maxsize=32)
def _settings_of_class(kind: type) -> object:
    """Describe the user's base classes, and the constants and functions that they name."""
    own = [base for base in kind.__mro__ if base.__module__ != "builtins" and not _is_ours(base)]
    return [
        (_source(base), _described({n: v for n, v in vars(base).items() if not n.startswith("__")}))
        for base in own
        if not _is_installed(base)
    ]


def _described(value: object, depth: int = 0) -> object:
    """Turn `value` into plain data that is the same in every process, or else into None."""
    if isinstance(value, str | bytes | float | int | re.Pattern):
        return repr(value)
    if isinstance(value, Path):
        return file_digest(value) if value.is_file() else None
    if depth == _DEEPEST or _is_subject_data(value):
        return None
    if isinstance(getattr(value, "identity", None), Identity):
        return identify(value)
    described = functools.partial(_described, depth=depth + 1)
    match value:
        case Mapping():
            return sorted((repr(described(key)), repr(described(value[key]))) for key in value)
        case set() | frozenset():
            return sorted(repr(described(each)) for each in value)
        case list() | tuple():
            return list(map(described, value))
        case functools.partial():
            return described((value.func, value.args, value.keywords))
        case FunctionType() if not _is_installed(value):
            return _source(value), described(_named_by(value))
    if isinstance(value, type) or inspect.ismodule(value) or _is_installed(type(value)):
        return None
    kind: type = type(value)
    return _source(kind), described(_attributes(value))


def _named_by(function: FunctionType) -> dict[str, object]:
    def names(code: CodeType) -> Iterator[str]:
        yield from code.co_names
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                yield from names(inner)

    scope = function.__globals__
    named = {name: scope[name] for name in names(function.__code__) if name in scope}
    return {
        **named,
        **inspect.getclosurevars(function).nonlocals,
        "defaults": function.__defaults__,
    }


def _attributes(value: object) -> dict[str, object]:
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    return {name: getattr(value, name, None) for name in names}


def _is_subject_data(value: object) -> bool:
    """Tell the data of the subject that a scorer was made for, which is no setting."""
    members = value if isinstance(value, list | tuple) and value else [value]
    return all(type(each).__module__ == "pytest_eyeful.model" for each in members)


def _is_ours(kind: Any) -> bool:
    return str(kind.__module__).partition(".")[0] == "pytest_eyeful"


def _is_installed(code: Any) -> bool:
    """Tell whether a class or a function belongs to Python, to a library or to us."""
    file = getattr(inspect.getmodule(code), "__file__", None)
    return not file or _is_ours(code) or bool(re.search(r"/lib(64)?/python3|-packages/", file))


@functools.lru_cache(maxsize=256)
def _source(code: Any) -> str:
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):
        return str(code.__qualname__)
