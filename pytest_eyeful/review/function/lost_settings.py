"""Finds where tests configure a function's modules, which the sandbox imports afresh.

Such a setting would be neither measured nor part of the cache key, so it stops the run.
"""

import ast
import contextlib
import importlib.util
import os
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from pytest_eyeful.review.function import syntax
from pytest_eyeful.review.function.syntax import DEFINITIONS, FUNCTIONS

_SETTERS = {"setattr", "delattr", "setitem", "delitem", "patch", "object", "multiple", "vars"}


def lost_setting(
    file: Path, modules: Collection[Path], excerpt: str = ""
) -> tuple[int, str] | None:
    """The line and code of a change to `modules` that `file` makes and the sandbox skips.

    `excerpt` is the part of `file` that the sandbox runs.
    """
    tree = ast.parse(file.read_bytes())
    names = _names_in(tree, file)
    sandboxed = {number for number, line in enumerate(excerpt.split("\n"), start=1) if line}
    used = syntax.mentioned(ast.parse(excerpt))
    for statement in _run_only_in_pytest(tree, sandboxed):
        if isinstance(statement, FUNCTIONS) and syntax.changed_by(statement) & used:
            return statement.lineno, f"{statement.name}()"
        for node in ast.walk(statement):
            files = map(_file_of, _changed(node, names))
            if isinstance(node, ast.expr) and any(each in modules for each in files):
                return node.lineno, ast.unparse(node)
    return None


def _names_in(tree: ast.Module, file: Path) -> dict[str, str]:
    """Imports by their absolute names, and aliases such as `settings = bot.SETTINGS`."""
    package, folder = "", file.parent
    while (folder / "__init__.py").is_file():
        package, folder = f"{folder.name}.{package}".rstrip("."), folder.parent
    names = {}
    for name, target in syntax.imports(tree).items():
        with contextlib.suppress(ImportError):
            names[name] = importlib.util.resolve_name(target, package)
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(str(module), [ast.alias("*")]) if module in sys.modules:
                names = {name: f"{module}.{name}" for name in vars(sys.modules[module])} | names
            case ast.Assign([ast.Name(name)], ast.Call(_, [ast.Constant(str(module))]) as call):
                if syntax.callee(call) in ("importorskip", "import_module"):
                    names[name] = module
            case ast.Assign([ast.Name(name)], ast.Name() | ast.Attribute() | ast.Subscript()):
                names.setdefault(name, syntax.dotted(node.value, names))
    return names


def _run_only_in_pytest(tree: ast.Module, sandboxed: set[int]) -> list[ast.stmt]:
    """The top level, hooks, tests that review, and the helpers and fixtures that these use."""
    run = [each for each in tree.body if _runs_unasked(each)]
    # A decorator such as @bot.rule runs on import, though the function under it may never run.
    for each in tree.body:
        for decorator in each.decorator_list if isinstance(each, DEFINITIONS) else ():
            call = ast.copy_location(ast.Call(decorator, [], []), decorator)
            run.append(ast.copy_location(ast.Expr(call), decorator))
    run = [each for each in run if each.lineno not in sandboxed]
    unused = {each.name: each for each in tree.body if isinstance(each, DEFINITIONS)}
    for statement in run:  # which grows
        called = {
            call.func.id for call in syntax.calls(statement) if isinstance(call.func, ast.Name)
        }
        for name in sorted((called | _arguments(statement)) & unused.keys()):
            run.append(unused.pop(name))
    return run


def _runs_unasked(statement: ast.stmt) -> bool:
    if not isinstance(statement, DEFINITIONS) or syntax.is_hook(statement):
        return True
    if syntax.is_test(statement):
        return "reviewer" in _arguments(statement)
    is_autouse = any("autouse" in ast.unparse(each) for each in statement.decorator_list)
    return is_autouse or statement.name in ("setup_module", "setup_function", "reviewer")


def _arguments(statement: ast.stmt) -> set[str]:
    return {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}


def _changed(node: ast.AST, names: dict[str, str]) -> Iterator[str]:
    """The dotted names of what `node` may change."""
    match node:
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            yield syntax.dotted(node.value, names)
        case ast.Call(_, [target, *_]) if syntax.callee(node) in _SETTERS:
            is_text = isinstance(target, ast.Constant)
            yield str(ast.literal_eval(target)) if is_text else syntax.dotted(target, names)
        case ast.Call():
            called = syntax.dotted(node.func, names)
            if called.rpartition(".")[0] in sys.modules or not syntax.only_reads(node):
                yield called
            passed = (syntax.dotted(each, names) for each in node.args)
            yield from (name for name in passed if name in sys.modules)


def _file_of(name: str) -> Path | None:
    """That of the module in which a dotted name lives."""
    while name and name not in sys.modules:
        name = name.rpartition(".")[0]
    file = getattr(sys.modules.get(name), "__file__", None)
    return Path(os.path.abspath(file)) if file else None
