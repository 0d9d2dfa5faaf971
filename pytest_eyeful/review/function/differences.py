"""Finds the settings that a function's modules have in pytest, and lack after a fresh import."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from pytest_eyeful.review.function import syntax
from pytest_eyeful.review.function.state import Place, State
from pytest_eyeful.review.function.syntax import DEFINITIONS, FUNCTIONS

_BLANK = re.compile(r"None|0|0\.0|''|<(builtins|collections|_contextvars|_thread)\.\w+>")
_FILLS = re.compile(r"add|append(left)?|extend|insert|update|set(default)?")


def differences(ours: State, imports: Sequence[State]) -> list[Place]:
    """List where `ours` departs from what all fresh imports agree on, outermost places only."""
    first = imports[0]

    def is_settled(place: Place) -> bool:
        return all(each.get(place) == first.get(place) for each in imports)

    differing = {place for place in {*ours, *first} if ours.get(place) != first.get(place)}
    # The keys of a container may vary too, and then one that only pytest has proves nothing.
    unsettled = {place[:-1] for each in imports[1:] for place in each.keys() ^ first.keys()}
    found = {
        place
        for place in differing
        if is_settled(place) and (place in first or (place[-1] and place[:-1] not in unsettled))
        if place[:-1] in first or len(place) == 2
    }
    return sorted(place for place in found if place[:-1] not in found)


def is_cache(place: Place, fresh: State, filled: Collection[str]) -> bool:
    """Tell whether `place` lies in something that starts empty, and whose name is in `filled`."""
    for end in range(2, len(place) + 1):
        step, start = place[end - 1], place[:end]
        # What a closure or a default argument collects has no name outside its function.
        is_nameless = step.startswith("(") and step != "()" and end < len(place)
        if (is_nameless or step.strip(".[]()'") in filled) and is_blank(fresh, start):
            return True
    return False


def is_blank(state: State, start: Place) -> bool:
    within = (label for each, label in state.items() if each[: len(start)] == start)
    is_unset_flag = start[-1].startswith("._") and state.get(start) == "False"
    return is_unset_flag or all(map(_BLANK.fullmatch, within))


def getters(module: ast.Module) -> Iterator[tuple[str, str]]:
    """Give each function without arguments that makes a global on first use, and the global."""
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and not ast.unparse(node.args):
            yield from ((node.name, name) for name in _defaulted(node))


def filled_by(function: str, modules: Iterable[ast.Module]) -> tuple[set[str], set[str]]:
    """Name the globals, attributes and keys that only the function, or what it uses, writes to.

    Name also those to which it gives a default, so that a value from elsewhere would prevail.
    """
    meanings: dict[str, list[ast.AST]] = {}
    for module in modules:
        for name, node in _definitions(module.body):
            meanings.setdefault(name, []).append(node)
    # What a decorator of these modules has registered may be called without being named.
    waiting = [function] + [
        name
        for name, nodes in meanings.items()
        for node in nodes
        for decorator in getattr(node, "decorator_list", ())
        if _names(decorator) & meanings.keys()
    ]
    filled, defaulted = set[str](), set[str]()
    while waiting:
        for node in meanings.pop(waiting.pop(), ()):
            body = node.body if isinstance(node, FUNCTIONS) else [node]
            waiting += [name for statement in body for name in _names(statement)]
            if isinstance(node, FUNCTIONS):
                filled.update(_written(node))
                defaulted |= _defaulted(node)
    for node in (node for nodes in meanings.values() for node in nodes):
        # What is left is not used by the function, as a `configure(**settings)` is not.
        if isinstance(node, FUNCTIONS) and ast.unparse(node.args) not in ("", "self", "cls"):
            filled.difference_update(_written(node))
    return filled, defaulted


def _defaulted(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Name what it tests and then writes to, apart from counters and collections that grow."""
    tested, counted = set[str](), set[str]()
    for node in ast.walk(function):
        match node:
            case ast.If(test) | ast.IfExp(test) | ast.BoolOp(_, [test, *_]):
                tested |= _names(test) | set(re.findall(r"'(\w+)'", ast.unparse(test)))
            case ast.Call(ast.Attribute(target, "setdefault"), [ast.Constant(), *_]):
                tested |= _names(target)
            case (
                ast.AugAssign(target)
                | ast.Subscript(target, ast.Name() | ast.Attribute() | ast.Tuple(), ast.Store())
                | ast.Call(ast.Attribute(target, "add" | "append"))
            ):
                counted.add(ast.unparse(target).rpartition(".")[2])
    return (tested - counted).intersection(_written(function))


def _definitions(body: Iterable[ast.stmt]) -> Iterator[tuple[str, ast.AST]]:
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            for name, node in _definitions(statement.body):
                yield statement.name if name.startswith("__") else name, node
        elif isinstance(statement, DEFINITIONS):
            yield statement.name, statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            yield from ((name, statement.value) for name in syntax.bound(statement))
        elif isinstance(statement, ast.ImportFrom):
            yield from (
                (each.asname, ast.Name(each.name)) for each in statement.names if each.asname
            )


def _names(tree: ast.AST) -> set[str]:
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(tree)} - {""}


def _written(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    local = syntax.local_names(function)
    if any("cached_property" in _names(each) for each in function.decorator_list):
        yield function.name
    for node in ast.walk(function):
        target: ast.AST
        match node:
            case ast.Call(ast.Attribute(target, method)) if _FILLS.fullmatch(method):
                pass
            case ast.Attribute(ast.Name("self")) if function.name.endswith("init__"):
                continue
            case _ if isinstance(getattr(node, "ctx", None), ast.Store):
                target = node
            case _:
                continue
        while isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Constant):
            target = target.value
        match target:
            case ast.Name(name) if name not in local:
                yield name
            case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
                yield name
