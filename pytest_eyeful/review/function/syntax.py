"""What the statements of a module name, call and define."""

import ast
from collections.abc import Iterator
from pathlib import Path

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)


def parsed(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # importing it will say so
        return ast.Module([], [])


def imports(tree: ast.AST) -> dict[str, str]:
    """Each imported name, with the dotted name that it stands for."""
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            names |= {alias.asname or alias.name: package + alias.name for alias in node.names}
    return names


def dotted(node: ast.AST, names: dict[str, str]) -> str:
    """Such as "bot.RULES.append", if `node` starts with one of `names`. Otherwise it is empty."""
    match node:
        case ast.Name(name):
            return names.get(name, "")
        case ast.Attribute(value, attribute) if start := dotted(value, names):
            return f"{start}.{attribute}"
        case ast.Subscript(value) | ast.Call(value):
            return dotted(value, names)
    return ""


def calls(tree: ast.AST) -> Iterator[ast.Call]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Call))


def callee(call: ast.Call) -> str:
    """The last part of the name that is called."""
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def mentioned(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def bound(node: ast.AST) -> set[str]:
    """The names that `node` sets, or whose values it changes."""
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
    return {name for child in ast.iter_child_nodes(node) for name in bound(child)}


def changed_by(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """The module's names that its body sets, or whose values it changes."""
    shared = {n for node in ast.walk(function) if isinstance(node, ast.Global) for n in node.names}
    return shared | ({n for each in function.body for n in bound(each)} - local_names(function))


def local_names(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    local: set[str] = set()
    shared: set[str] = set()
    for node in ast.walk(function):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                local.add(name)
            case ast.Global(names):
                shared.update(names)
    return local - shared


def is_test(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ClassDef):
        return statement.name.startswith("Test") and any(map(is_test, statement.body))
    return isinstance(statement, FUNCTIONS) and statement.name.startswith("test")
