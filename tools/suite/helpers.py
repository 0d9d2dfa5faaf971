"""Finds the imports, constants and helpers that came with a fix, and that it cannot run without."""

import ast
import functools
import re
from dataclasses import dataclass

from tools.suite.functions import Function, lines_of, parse_javascript, parse_python, split

_JS_DECLARATION = re.compile(r"(?:async )?(?:function\*?|class|const|let|var) +(\{[^}]*\}|[\w$]+)")


@dataclass(frozen=True, order=True)
class Definition:
    line: int
    end_line: int
    names: frozenset[str]
    text: str
    in_class: bool = False


def needed_by(function: Function, new_file: str, old_file: str) -> list[Definition]:
    """What `function` of `new_file` uses, directly or not, that `old_file` does not define."""
    owner = function.name.removesuffix(function.short_name)
    old = {name for each in _definitions(function.path, old_file, owner) for name in each.names}
    new = [each for each in _definitions(function.path, new_file, owner) if each.names - old]
    needed: list[Definition] = []
    texts = [function.text]
    while texts:
        missing = set(re.findall(r"[\w$]+", texts.pop())) - old
        found = [each for each in new if each.names & missing and each not in needed]
        needed += found
        texts += [each.text for each in found]
    return sorted(needed)


@functools.lru_cache(maxsize=64)
def _definitions(path: str, text: str, owner: str) -> list[Definition]:
    """The file's outermost statements, and the methods whose names start with `owner`."""
    lines = lines_of(text)
    statements = _python(text) if path.endswith(".py") else _javascript(text)
    outermost = [
        Definition(start, end, frozenset(names), "".join(lines[start - 1 : end]))
        for start, end, names in statements
    ]
    return outermost + [
        Definition(each.line, each.end_line, frozenset([each.short_name]), each.text, in_class=True)
        for each in (split(path, text) if owner else ())
        if each.name == owner + each.short_name
    ]


def _python(text: str) -> list[tuple[int, int, list[str]]]:
    def names(node: ast.AST) -> list[str]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return [node.name]
            case ast.ImportFrom(module="__future__"):
                return []
            case ast.alias():
                return [node.asname or node.name.partition(".")[0]]
            case ast.Name(ctx=ast.Store()):
                return [node.id]
        return [name for child in ast.iter_child_nodes(node) for name in names(child)]

    def start(node: ast.stmt) -> int:
        return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))

    return [(start(each), each.end_lineno or 0, names(each)) for each in parse_python(text).body]


def _javascript(text: str) -> list[tuple[int, int, list[str]]]:
    data = text.encode()
    return [
        (
            data.count(b"\n", 0, node.start_byte) + 1,
            data.count(b"\n", 0, node.end_byte) + 1,
            re.findall(r"[\w$]+", declared[1]),
        )
        for node in parse_javascript(text).named_children
        if (declared := _JS_DECLARATION.match((node.text or b"").decode()))
    ]
