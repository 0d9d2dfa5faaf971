"""The project's files that a function's code names: the modules it imports, and its prompts.

Nothing else of the project is granted, since any other file may hold the answers.
"""

import ast
import contextlib
import glob
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_eyeful.review.function.syntax import callee, parsed
from pytest_eyeful.review.launch import walk
from pytest_eyeful.sandbox.answers import answers_in
from pytest_eyeful.sandbox.programs import PACKAGE

_PROMPT = re.compile(r"\.(md|txt|rst|prompt|j2|jinja2?|tmpl|tpl|xml|ya?ml|toml|ini|cfg|json)$")
_TAKES_A_PATH = re.compile(r"Path|join|joinpath|with_name|listdir|\w*Loader")
_INSTALLED = (PACKAGE, *map(Path, [sysconfig.get_path("stdlib"), *site.getsitepackages()]))


class Dependencies:
    def __init__(self, home: Path, root: Path, answers: Iterable[Path]) -> None:
        self.paths: set[Path] = set()
        """Modules, prompts, and folders that hold only prompts."""
        self.code: dict[str, ast.Module] = {}
        """Of each module, by its name."""
        self._bases: set[Path] = set()
        self.folders: set[Path] = set()
        """Those that Python lists as it imports."""
        self._root = root
        # Where the subjects come from the project's own history, the function lives among answers.
        real = (path.resolve() for path in answers)
        self._answers = [path for path in real if not home.resolve().is_relative_to(path)]

    @property
    def import_path(self) -> list[Path]:
        """In the order of this process's own."""
        ours = [Path(os.path.abspath(entry)) for entry in sys.path]
        return [
            base for base in dict.fromkeys([*ours, *sorted(self._bases)]) if base in self._bases
        ]

    def add_module(self, file: Path, name: str, code: ast.Module | None = None) -> None:
        """With `code`, that stands in for the file, which is then not granted."""
        if file in self.paths or is_installed(file) or self._is_answer(file):
            return
        is_package = file.name == "__init__.py"
        folders = file.parents[: name.count(".") + 1 + is_package]
        self.folders.update(folders)
        self._bases.add(folders[-1])
        if not code:
            self.paths.add(file)
            code = parsed(file)
        self.code[name] = code
        package = name if is_package else name.rpartition(".")[0]
        for imported in (package, *_imports(code, package)):
            self._add_import(imported)
        self.add_prompts(_path_patterns(code), file)

    def add_prompts(self, patterns: Iterable[str], beside: Path) -> None:
        above = [folder for folder in beside.parents[1:] if folder.is_relative_to(self._root)]
        for pattern in patterns:
            if pattern.startswith("."):  # as in with_suffix(".md")
                self._add_prompt(Path(f"{beside.with_suffix('')}{pattern}"), beside)
            # A bare "*.md" is looked for only beside the module.
            for folder in (beside.parent, *(() if pattern.startswith("*") else above)):
                for found in glob.glob(pattern, root_dir=folder):
                    self._add_prompt(folder / found, beside)

    def _add_prompt(self, path: Path, beside: Path) -> None:
        path = Path(os.path.abspath(path))
        is_near = path.is_relative_to(self._root) or path.is_relative_to(beside.parent)
        if not is_near or not os.path.exists(path) or beside.is_relative_to(path):
            return
        below = [] if self._is_answer(path) else list(walk(path, {*map(str, answers_in([path]))}))
        prompts = set(filter(self._is_prompt, below))
        if prompts and all(each in prompts or each.is_dir() for each in below):
            self.paths.add(path)
        elif prompts:
            self.paths.update(prompts)
            self.folders.add(path)

    def _is_prompt(self, path: Path) -> bool:
        is_text = path.is_file() and bool(_PROMPT.search(path.name))
        return is_text and not self._is_answer(path) and not answers_in([path])

    def _is_answer(self, path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, self._answers))

    def _add_import(self, name: str) -> None:
        parts = name.split(".")
        for base in self._bases_of(parts[0]) if name else ():
            for length in range(1, len(parts) + 1):
                stem = base.joinpath(*parts[:length])
                for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                    if file.is_file():
                        self.add_module(file, ".".join(parts[:length]))
                        break

    def _bases_of(self, top: str) -> list[Path]:
        """The folders that this process imports `top` from."""
        with contextlib.suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(top):
                places = spec.submodule_search_locations or [spec.origin or ""]
                return [Path(place).parent for place in places if os.path.isabs(place)]
        return self.import_path


def is_installed(file: Path) -> bool:
    return any(map(file.is_relative_to, _INSTALLED)) or "site-packages" in file.parts


def _imports(code: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(code):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                name = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{name}.{alias.name}" for alias in node.names)


def _path_patterns(code: ast.Module) -> Iterator[str]:
    """Strings that end like a prompt's name, or that are used as a part of a path."""
    for node in ast.walk(code):
        parts: list[ast.expr] = []
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            parts = [node.right]
        elif isinstance(node, ast.Call) and _TAKES_A_PATH.fullmatch(callee(node)):
            parts = node.args
        yield from (text for text in map(_pattern, parts) if re.search(r"\w", text))
        if names_a_prompt(text := _pattern(node)):
            yield text


def _pattern(node: ast.AST) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_pattern(part) or "*" for part in node.values)
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, str) and value.isprintable() else ""


def names_a_prompt(text: str) -> bool:
    return bool(_PROMPT.search(text)) and text.isprintable() and len(text) < 1000
