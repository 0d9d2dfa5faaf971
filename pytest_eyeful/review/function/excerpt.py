"""A test module without the statements that surely serve only its tests.

Those are neither run in the sandbox nor part of the cache key, so an edit to a gate is free. Any
statement in doubt is kept: that may cost a review, where dropping it may give a stale result.
"""

import ast
import re
from collections.abc import Iterator

from pytest_eyeful.review.function import syntax
from pytest_eyeful.review.function.syntax import DEFINITIONS, FUNCTIONS, bound, mentioned

_HARNESS = re.compile(r"(pytest|pytest_eyeful\.(reviewers|datasets|judges|Endpoint))(\..*)?")
_FINDS_NAMES = re.compile(
    r"\b(globals|locals|vars|eval|exec|modules|import_module|inspect|__name__|__globals__)\b"
)
_ONLY_READS = re.compile(
    r"Path|open|read|read_text|read_bytes|loads|safe_load|get|getenv|glob|resolve|with_name|dirname"
    r"|str|int|float|list|tuple|dict|set|sorted|range|len|keys|values|items|copy|dedent"
    r"|format|join|lower|upper|replace|split|splitlines|strip"
)
"""Standard functions and methods that change nothing."""


def excerpt(source: str, function: str) -> str:
    """`source` with blank lines in place of what cannot affect `function`."""
    module = ast.parse(source)
    harness = set(_harness(module))
    for_tests = {name for statement in harness for name in mentioned(statement)}
    rest = set(module.body) - harness
    inert = set(filter(_is_inert, rest))
    while more := {each for each in inert - harness if bound(each) & for_tests}:
        harness |= more
        for_tests |= {name for statement in more for name in mentioned(statement)}
    kept = _with_needs(rest - harness, function, module)
    if any(_FINDS_NAMES.search(ast.unparse(statement)) for statement in kept):
        kept = _with_needs(rest, function, module)
    numbers = {number for statement in kept for number in _line_numbers(statement)}
    lines = enumerate(source.split("\n"), start=1)
    return "\n".join(line if number in numbers else "" for number, line in lines)


def _harness(module: ast.Module) -> Iterator[ast.stmt]:
    """Tests, hooks, fixtures, and what builds reviewers, datasets and judges."""
    names = syntax.imports(module)

    def uses_harness(tree: ast.AST) -> bool:
        return any(_HARNESS.fullmatch(syntax.dotted(node, names)) for node in ast.walk(tree))

    for statement in module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            is_harness = all(map(_HARNESS.fullmatch, syntax.imports(statement).values()))
        elif isinstance(statement, DEFINITIONS) and statement.decorator_list:
            is_harness = any(map(uses_harness, statement.decorator_list))
        elif isinstance(statement, ast.ClassDef) and statement.bases:
            is_harness = any(map(uses_harness, statement.bases)) or syntax.is_test(statement)
        else:
            is_harness = uses_harness(statement)
            if is_harness:  # what uses the names that it sets is harness too
                names = dict.fromkeys(bound(statement), "pytest") | names
        is_plain_test = syntax.is_test(statement) and not getattr(statement, "decorator_list", None)
        is_hook = isinstance(statement, FUNCTIONS) and statement.name.startswith("pytest_")
        if is_harness or is_plain_test or is_hook:
            yield statement


def _is_inert(statement: ast.stmt) -> bool:
    """Whether it does nothing but give a value a name."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return not statement.decorator_list
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()):
            return all(map(_ONLY_READS.fullmatch, map(syntax.callee, syntax.calls(statement))))
    return False


def _with_needs(kept: set[ast.stmt], function: str, module: ast.Module) -> set[ast.stmt]:
    """Adds the statements that set or change a name that the kept ones use."""
    helpers = {each.name: each for each in module.body if isinstance(each, FUNCTIONS)}
    changes = {each: bound(each) | _changed_by_calls(each, helpers) for each in module.body}
    while True:
        wanted = {function}.union(*map(mentioned, kept))
        if not (more := {each for each in module.body if changes[each] & wanted} - kept):
            return kept
        kept = kept | more


def _changed_by_calls(
    statement: ast.stmt, helpers: dict[str, ast.FunctionDef | ast.AsyncFunctionDef]
) -> set[str]:
    """The module's names that change when `statement` calls the module's own functions."""
    changed: set[str] = set()
    for call in () if isinstance(statement, DEFINITIONS) else syntax.calls(statement):
        if isinstance(call.func, ast.Name) and (helper := helpers.get(call.func.id)):
            others = {name: each for name, each in helpers.items() if each is not helper}
            changed |= syntax.changed_by(helper)
            for each in helper.body:
                changed |= _changed_by_calls(each, others)
    return changed


def _line_numbers(statement: ast.stmt) -> range:
    decorators = statement.decorator_list if isinstance(statement, DEFINITIONS) else []
    first = decorators[0].lineno if decorators else statement.lineno
    return range(first, (statement.end_lineno or first) + 1)
