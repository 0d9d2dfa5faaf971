"""The part of a test module that one of its functions needs.

The rest is neither run in the sandbox nor part of the cache key, so an edit to a gate is free.
"""

import ast
import re
from collections.abc import Iterator

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_HARNESS = re.compile(r"pytest(\..*)?|pytest_eyeful(\.(reviewers|datasets|judges|Endpoint).*)?")


def excerpt(source: str, function: str) -> str:
    """`source` with blank lines in place of what `function` does not need."""
    statements = ast.parse(source).body
    kept = set(_run_for_effect(statements))
    wanted = {function}
    while True:
        wanted |= {name for statement in kept for name in _mentioned(statement)}
        if not (more := {each for each in statements if _bound(each) & wanted} - kept):
            break
        kept |= more
    numbers = {number for statement in kept for number in _line_numbers(statement)}
    lines = enumerate(source.split("\n"), start=1)
    return "\n".join(line if number in numbers else "" for number, line in lines)


def _run_for_effect(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Such as `sys.path.append(...)`, or a rule that a decorator registers."""
    harness: set[str] = set()  # names that set up the tests, such as `pytest` and the reviewers
    mentioned = {name for statement in statements for name in _mentioned(statement)}
    for statement in statements:
        bound = _bound(statement)
        ours = {name for dotted, name in _imported(statement) if _HARNESS.fullmatch(dotted)}
        if ours or _mentioned(statement) & harness:
            harness |= ours or bound
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            if not bound <= mentioned:
                yield statement
        elif isinstance(statement, _DEFINITIONS):
            is_subclass = isinstance(statement, ast.ClassDef) and statement.bases
            if statement.decorator_list or is_subclass:
                yield statement
        elif _is_plain_assignment(statement):
            calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
            if calls and not bound & mentioned:
                yield statement
        else:
            yield statement


def _imported(statement: ast.stmt) -> list[tuple[str, str]]:
    """The dotted name of each thing that it imports, and the name that this gets."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return []
    package = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return [(package + alias.name, name) for alias in statement.names for name in _bound(alias)]


def _is_plain_assignment(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Name) for target in statement.targets)
    return isinstance(statement, ast.AnnAssign)


def _mentioned(statement: ast.stmt) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _bound(node: ast.AST) -> set[str]:
    """The module's names that `node` sets, or whose values it changes."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.alias():
            return {node.asname or node.name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()):
            return {node.id}
        case (
            ast.Subscript(ast.Name(name), ctx=ast.Store())
            | ast.Attribute(ast.Name(name), ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
        ):
            return {name}
        case ast.comprehension():
            return set()
    return {name for child in ast.iter_child_nodes(node) for name in _bound(child)}


def _line_numbers(statement: ast.stmt) -> range:
    decorators = statement.decorator_list if isinstance(statement, _DEFINITIONS) else []
    first = decorators[0].lineno if decorators else statement.lineno
    return range(first, (statement.end_lineno or first) + 1)
