"""Calls a user's function in the sandbox: call_function.py OUT CALL."""

import ast
import importlib
import inspect
import json
import os
import sys
from collections.abc import Awaitable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from pytest_eyeful.model import Change, Finding, Review


def main(out: Path, orders: Path) -> None:
    os.dup2(2, 1)  # what it prints is kept with its errors
    call = json.loads(orders.read_bytes())
    sys.path[:0] = call["import_path"]
    change = msgspec.convert(call["change"], Change, dec_hook=lambda kind, text: kind(text))
    function = getattr(load(call, orders.with_name("excerpt")), call["function"])
    answer = function(change, **ast.literal_eval(call["params"]))
    if inspect.isawaitable(answer):
        import asyncio

        answer = asyncio.run(awaited(answer))
    out.write_text(as_text(answer), encoding="utf-8", errors="replace")


def load(call: dict[str, Any], folder: Path) -> ModuleType:
    name = call["module"]
    if call["excerpt"] is None:
        return importlib.import_module(name)
    # Tracebacks read this copy, since the test module itself is not readable.
    folder.mkdir()
    (copy := folder / Path(call["file"]).name).write_text(call["excerpt"], encoding="utf-8")
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = call["file"], name.rpartition(".")[0]
    exec(compile(call["excerpt"], copy, "exec"), vars(module))
    return module


async def awaited(answer: Awaitable[object]) -> object:
    return await answer


def as_text(answer: object) -> str:
    if isinstance(answer, str):
        return answer
    if isinstance(answer, Review):
        answer = answer.findings
    elif isinstance(answer, Finding) or (isinstance(answer, Mapping) and "message" in answer):
        answer = [answer]
    if not isinstance(answer, Iterable) or isinstance(answer, bytes):
        sys.exit(f"It returned {answer!r:.80}. Return findings, dicts or text, and [] for none.")
    document = answer if isinstance(answer, Mapping) else {"findings": list(answer)}
    return json.dumps(msgspec.to_builtins(document, enc_hook=os.fspath))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
