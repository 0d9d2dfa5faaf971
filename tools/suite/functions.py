"""Splits source into named functions: with `ast` for Python, and tree-sitter for JavaScript."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator

import tree_sitter_javascript
from msgspec import Struct
from tree_sitter import Language, Node, Parser

_PythonFunction = ast.FunctionDef | ast.AsyncFunctionDef
_JS_FUNCTIONS = {
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "method_definition",
}
_JS_NAMING = {"assignment_expression", "pair", "variable_declarator", *_JS_FUNCTIONS}
_JS_STATEMENTS = {"expression_statement", "lexical_declaration", "variable_declaration"}
_COMMENT = re.compile(r"\s*(#\s|#$|//|/\*|\*)")
_SHOWN = 4


class Function(Struct, frozen=True):
    path: str
    name: str
    line: int
    end_line: int
    lead_line: int
    """The first of the comments and blank lines above it, which go when it is removed."""
    text: str
    removable: bool
    """Whether its file still parses without these lines."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def does_the_same_as(self, other: "Function") -> bool:
        """Whether the two differ only in comments, annotations and layout."""
        if self.text == other.text:
            return True
        essence = _python_essence if self.path.endswith(".py") else _javascript_essence
        return essence(self.text) == essence(other.text)


def lines_of(text: str) -> list[str]:
    """As git counts them: only a line feed ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def split(path: str, text: str) -> list[Function]:
    """The file's outermost functions and methods, except those that share a name."""
    lines = lines_of(text)
    found = list(_python(text) if path.endswith(".py") else _javascript(text))
    names = [name for name, *_ in found]
    return [
        Function(path, name, start, end, _lead(lines, start), "".join(lines[start - 1 : end]), free)
        for name, start, end, free in found
        if names.count(name) == 1
    ]


def _lead(lines: list[str], line: int) -> int:
    while line > 1 and _COMMENT.match(lines[line - 2]):
        line -= 1
    while line > 1 and not lines[line - 2].strip():
        line -= 1
    return line


def parse_python(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # of old escapes in strings
        try:
            return ast.parse(text.removeprefix("\ufeff"))
        except (SyntaxError, ValueError):  # a file for another version of Python
            return ast.Module([], [])


def _python(text: str) -> Iterator[tuple[str, int, int, bool]]:
    def walk(parent: ast.AST, prefix: str) -> Iterator[tuple[str, int, int, bool]]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, _PythonFunction):
                if not any("overload" in ast.unparse(each) for each in node.decorator_list):
                    start = min(each.lineno for each in (node, *node.decorator_list))
                    yield prefix + node.name, start, node.end_lineno or start, _has_spare(parent)
            elif isinstance(node, ast.ClassDef):
                yield from walk(node, f"{prefix}{node.name}.")
            elif isinstance(node, ast.stmt | ast.ExceptHandler):
                yield from walk(node, prefix)

    return walk(parse_python(text), "")


def _has_spare(parent: ast.AST) -> bool:
    """Whether a block keeps a statement, whichever of its functions a subject removes."""
    if not isinstance(parent, ast.ClassDef):
        return isinstance(parent, ast.Module)
    others = [node for node in parent.body if not isinstance(node, _PythonFunction)]
    return bool(others) or len(parent.body) > _SHOWN


@functools.cache
def _python_essence(text: str) -> str:
    tree = parse_python(f"if 1:\n{text}" if text[0].isspace() else text)
    for node in ast.walk(tree):
        if isinstance(node, _PythonFunction):
            node.returns = None
            if ast.get_docstring(node) is not None:
                del node.body[0]
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.dump(tree) if tree.body else text


def parse_javascript(text: str) -> Node:
    parser = Parser(Language(tree_sitter_javascript.language()))
    return parser.parse(text.encode()).root_node


def _javascript(text: str) -> Iterator[tuple[str, int, int, bool]]:
    data = text.encode()

    def walk(parent: Node, prefix: str) -> Iterator[tuple[str, int, int, bool]]:
        for node in parent.named_children:
            name = _name(node)
            if node.type in ("class", "class_declaration"):
                yield from walk(node, f"{prefix}{name}.")
            elif name and node.type in _JS_NAMING and _holds_function(node):
                whole = parent if parent.type in _JS_STATEMENTS else node
                start, end = whole.start_byte, whole.end_byte
                before = data[:start].rpartition(b"\n")[2]
                after = data[end:].partition(b"\n")[0]
                alone = whole is node or parent.named_child_count == 1
                first, last = (data.count(b"\n", 0, at) + 1 for at in (node.start_byte, end))
                yield prefix + name, first, last, alone and not (before + after).strip(b" \t\r,;")
            else:
                yield from walk(node, prefix)

    return walk(parse_javascript(text), "")


def _name(node: Node) -> str:
    named = next(filter(None, map(node.child_by_field_name, ("name", "left", "key"))), None)
    return named.text.decode(errors="replace") if named and named.text else ""


def _holds_function(node: Node) -> bool:
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value and value.type in ("class", "object"):  # each of its members counts on its own
        return False
    return any(each.type in _JS_FUNCTIONS for each in _descend(node))


def _descend(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


@functools.cache
def _javascript_essence(text: str) -> bytes:
    leaves = (node for node in _descend(parse_javascript(text)) if not node.children)
    tokens = (node.text or b"" for node in leaves if node.type not in ("comment", ";", ","))
    return b" ".join(tokens).replace(b'"', b"'")
