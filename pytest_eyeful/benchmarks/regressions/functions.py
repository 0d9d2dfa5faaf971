"""Edits Python source a function at a time."""

import ast
import io
from collections.abc import Iterator

from pytest_eyeful.errors import EyefulError

_FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


def transplant(source: str, donor: str, name: str) -> str:
    """Return `source` with the function of this dotted `name` as `donor` has it."""
    lines = _lines(source)
    lines[_extent(source, name)] = _lines(donor)[_extent(donor, name)]
    return "".join(lines)


def remove(source: str, name: str) -> str:
    """Remove a function and the blank lines before it, so that no gap shows."""
    lines, extent = _lines(source), _extent(source, name)
    start = extent.start
    while start and not lines[start - 1].strip():
        start -= 1
    shorter = "".join(lines[:start] + lines[extent.stop :])
    try:
        ast.parse(shorter)
    except IndentationError:  # it was all that its class held
        indent = lines[extent.start].removesuffix(lines[extent.start].lstrip())
        return "".join([*lines[:start], f"{indent}pass\n", *lines[extent.stop :]])
    return shorter


def _lines(source: str) -> list[str]:
    return io.StringIO(source, newline="").readlines()


def _extent(source: str, name: str) -> slice:
    for found, function in _functions(ast.parse(source), ""):
        overload = any(ast.unparse(each).endswith("overload") for each in function.decorator_list)
        if found == name and not overload:
            first = min(node.lineno for node in (function, *function.decorator_list))
            return slice(first - 1, function.end_lineno)
    raise EyefulError(f"There is no function {name}.")


def _functions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, _FunctionNode]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _FunctionNode):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.stmt | ast.ExceptHandler):
            yield from _functions(node, prefix)
