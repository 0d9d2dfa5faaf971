"""Carries a fix's tests back to an earlier commit, which lacks names that other tests use."""

import ast
import posixpath
import re
from collections.abc import Collection

from pytest_eyeful.repo.checkouts import RepoBuilder
from pytest_eyeful.subjects.mining.fixes import Fix
from pytest_eyeful.subjects.mining.frameworks import GO, MAVEN, MOCHA, NODE, go_functions
from pytest_eyeful.testruns.runners import is_test_path

_NAMED_IMPORT = re.compile(r"""(?m)^import\s*\{([\w\s,$]*)\}\s*from\s*(['"]\.[^'"]*['"]);?""")
_JAVA_TEST = re.compile(
    r"(?ms)^([ \t]+)(?:@[^\n;]*\n\1)*@\w*Test\b.*?\bvoid (\w+)\((?:[^\n]*}|.*?^\1})[ \t\r]*\n"
)
_JAVA_IMPORT = re.compile(r"(?m)^import [\w. ]+\.(\w+);")
_GO_START = re.compile(r"(?m)^(?=(?:func|type|var|const|import|package)\b)")
_GO_NAME = re.compile(r"func \((?:\w+ )?\*?(\w+)|(?:func|type|var|const) (\w+)")
_GO_IMPORT = re.compile(r'(?m)^\s*(?:import )?(?:([\w.]+) )?"(\S+)"')


def with_tests(fix: Fix, builder: RepoBuilder, tree: str) -> str:
    """Return `tree` with the fix's tests, and the helpers and data that it lacks."""
    tested_in, harness = fix.candidate.tested_in, fix.harness
    later = builder.take(harness.context.root, tested_in.id)
    present, tests = set(builder.files(tree)), list(filter(is_test_path, builder.files(later)))
    support = set(tests) - set(harness.modules(tests))
    wanted = {*tested_in.tests, *(p for p in support if p not in present or p.endswith(".py"))}
    texts: dict[str, str] = {}
    if harness.framework is GO:
        changed = harness.modules(tested_in.tests)
        wanted -= set(changed)
        for folder in set(map(posixpath.dirname, changed)):
            old, new = (_go_tests(builder, side, folder) for side in (tree, later))
            texts |= with_go_tests(old, new, go_functions(fix.failing))
    if harness.framework is MAVEN:  # All tests are compiled together, so carry back few.
        wanted = {path for path in wanted if path in tested_in.tests or not path.endswith(".java")}
    for path in wanted:
        if path.endswith(".java") and harness.modules([path]):
            old_text = builder.text(tree, path) if path in present else ""
            texts[path] = fewer_java_tests(old_text, builder.text(later, path), fix.failing)
        elif path.endswith(".py"):
            texts[path] = forgiving_python(builder.text(later, path))
        elif harness.framework in (NODE, MOCHA) and path.endswith((".js", ".mjs")):
            texts[path] = forgiving_imports(builder.text(later, path))
    if copied := sorted(wanted - set(texts)):
        tree = builder.patched(tree, builder.patch(tree, later, *copied))
    return builder.written(tree, texts)


def _go_tests(builder: RepoBuilder, tree: str, folder: str) -> dict[str, str]:
    tests = filter(GO.module.search, builder.files(tree))
    return {path: builder.text(tree, path) for path in tests if posixpath.dirname(path) == folder}


def forgiving_python(source: str) -> str:
    """Wrap each top-level statement in try/except, so a failure costs only the tests needing it."""

    def guarded(statement: ast.stmt) -> list[ast.stmt]:
        parts = [statement]
        if isinstance(statement, ast.ImportFrom):
            if statement.module == "__future__":
                return parts
            parts = [
                ast.ImportFrom(statement.module, [n], statement.level) for n in statement.names
            ]
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return parts
        ignored = ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])
        return [ast.Try([part], [ignored], [], []) for part in parts]

    try:
        module = ast.parse(source.encode(errors="surrogateescape"))
    except (SyntaxError, ValueError):
        return source  # data, and no module
    module.body = [each for statement in module.body for each in guarded(statement)]
    return ast.unparse(module) + "\n"


def forgiving_imports(source: str) -> str:
    """Rewrite named imports, so that a name which the project does not export yet is undefined."""

    def loosened(found: re.Match[str]) -> str:
        names, whole = re.sub(r"\s+as\s+", ": ", found[1]), f"imported{found.start()}"
        return f"import * as {whole} from {found[2]}; const {{{names}}} = {whole};"

    return _NAMED_IMPORT.sub(loosened, source)


def fewer_java_tests(old: str, new: str, tests: Collection[str]) -> str:
    """Keep `tests` and those that `old` has too, since the others may call code that came later."""
    names = {re.split(r"\W", test.rpartition(" > ")[2])[0] for test in tests}
    new = _JAVA_TEST.sub(lambda test: test[0] * (test[2] in names or test[0] in old), new)
    return _JAVA_IMPORT.sub(lambda line: line[0] * (new.count(line[1]) > 1), new)


def with_go_tests(
    old: dict[str, str], new: dict[str, str], tests: Collection[str]
) -> dict[str, str]:
    """Return the files that give a package `tests`, and only what they need.

    Go compiles all of a package's tests together. The new files are named to run last.
    """
    replaced = re.compile(rf"(?m)^func (?:{'|'.join(tests)})\(")
    old = {path: replaced.sub("func _(", text) for path, text in old.items()}
    declared = {
        name for text in old.values() for part in _GO_START.split(text) for name in _declared(part)
    }
    parts = {path: _GO_START.split(text) for path, text in new.items()}
    needed, kept = set(tests), set[str]()
    while more := {p for each in parts.values() for p in each if _declared(p) & needed} - kept:
        kept |= more
        needed |= {word for part in more for word in re.findall(r"\w+", part)} - declared
    for path, each in parts.items():
        if body := "".join(part for part in each if part in kept):
            package = next(part for part in each if part.startswith("package")).split("\n")[0]
            imports = _GO_IMPORT.findall("".join(p for p in each if p.startswith("import")))
            used = [
                f'import {alias} "{at}"\n' for alias, at in imports if _is_used(alias, at, body)
            ]
            folder, name = posixpath.split(path)
            old[posixpath.join(folder, f"zz_{name}")] = f"{package}\n{''.join(used)}{body}"
    return old


def _declared(part: str) -> set[str]:
    """List the names that `part` declares. A method goes with its type."""
    if re.match(r"(type|var|const) \(", part):
        return set(re.findall(r"(?m)^\t(\w+)", part))
    found = _GO_NAME.match(part)
    return {found[1] or found[2]} - {"_"} if found else set()


def _is_used(alias: str, path: str, body: str) -> bool:
    last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
    name = alias or last.removeprefix("go-").removesuffix("-go")
    code = re.sub(r'"(?:\\.|[^"\\\n])*"|`[^`]*`|//.*', "", body)
    return alias in ("_", ".") or bool(re.search(rf"(?<![\w.]){re.escape(name)}\.\w", code))
