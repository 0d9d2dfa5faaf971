"""Finds a program, and what it must read in order to start."""

import compileall
import contextlib
import functools
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest_eyeful
from pytest_eyeful.errors import EyefulError

PACKAGE = Path(pytest_eyeful.__file__).resolve().parent
SHIPPED_ANSWERS = PACKAGE / "datasets" / "answers"
_OWN_BIN = Path(sys.executable).parent
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM_PREFIXES = (Path("/usr"), Path("/usr/local"))


@dataclass(frozen=True)
class Program:
    path: Path
    read: tuple[Path, ...]
    """Itself, its interpreter and their environments."""
    bins: tuple[Path, ...]

    @functools.cached_property
    def site_folders(self) -> tuple[Path, ...]:
        """Where Python packages within its reach are installed."""
        libraries = {*self.read, *(root / "lib" for root in (*self.read, *_SYSTEM_PREFIXES))}
        found = (site for lib in libraries for site in lib.glob("python3*/*-packages"))
        return tuple(sorted({site.resolve() for site in found}))

    @functools.cached_property
    def import_folders(self) -> tuple[Path, ...]:
        """Folders that editable installs put on the path, which Python lists as it starts."""
        lines = (
            (site, line)
            for site in self.site_folders
            for file in site.glob("*.pth")
            for line in file.read_text(errors="replace").splitlines()
        )
        return tuple(site / line for site, line in lines if line and os.path.isdir(site / line))

    @functools.cached_property
    def shipped_answers(self) -> tuple[Path, ...]:
        """Our own, and those of any other copy of this package."""
        inside = SHIPPED_ANSWERS.relative_to(PACKAGE.parent)
        return (SHIPPED_ANSWERS, *(site / inside for site in self.site_folders))

    @functools.cache  # noqa: B019  (programs are few, and kept for the whole run)
    def installed(self, packages: frozenset[str]) -> tuple[Path, ...]:
        """The copies of `packages` within its reach, vendored ones too."""
        homes = [*self.site_folders, *(v for s in self.site_folders for v in s.glob("*/_vendor"))]
        names = [f"{package}{suffix}" for package in sorted(packages) for suffix in ("", ".py")]
        return tuple(home / name for home in homes for name in names if (home / name).exists())


@functools.cache
def compiled_sources(package: Path) -> tuple[Path, ...]:
    """The source files of an installed package. Python imports it without them, from bytecode."""
    sources = tuple(package.rglob("*.py")) if package.is_dir() else (package,)
    for source in sources:  # pip has done this already, and uv has not
        compileall.compile_file(source, quiet=2)
    return sources


def search_path(used: Iterable[Program]) -> str:
    bins = (str(folder) for program in used for folder in program.bins)
    return os.pathsep.join(dict.fromkeys([*bins, *SYSTEM_PATH]))


def find(name: str, root: Path) -> Program:
    """`python` is the one that runs pytest, and its environment is searched before PATH."""
    return _find(name, root, os.environ.get("PATH", os.defpath))


@functools.cache
def _find(name: str, root: Path, users_path: str) -> Program:
    path = _which(name, root, users_path)
    chain = [path]
    if interpreter := _interpreter(path):
        chain.append(_which(interpreter, root, users_path))
    read = [place for each in chain for place in (each, *_environment(each, root))]
    if any(each.parent == _OWN_BIN for each in chain):
        read += [Path(sys.base_prefix), PACKAGE]  # pytest, if it runs there, loads our plugin
    bins = (each.parent for each in reversed(chain))
    return Program(path, tuple(dict.fromkeys(read)), tuple(bins))


def _which(name: str, root: Path, users_path: str) -> Path:
    if name in ("python", "python3"):
        return Path(sys.executable)
    if "/" in name:
        path = Path(os.path.abspath(root / os.path.expanduser(name)))
        if os.access(path, os.X_OK) and path.is_file():
            return path
        fix = "Run chmod +x on it" if path.is_file() else "Paths start at pytest's rootdir"
        raise EyefulError(f"Cannot run {path}. {fix}.")
    if found := shutil.which(name, path=f"{_OWN_BIN}{os.pathsep}{users_path}"):
        return Path(os.path.abspath(found))
    fix = f"write ./{name}" if (root / name).is_file() else "install it, or give its path"
    raise EyefulError(f"The program {name!r} is not on PATH: {fix}.")


def _interpreter(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(512).decode(errors="replace")
    # pip wraps a script in this when the interpreter's path is long or holds a space.
    if wrapped := re.match(r"#!/bin/sh\n'''exec' (?:[\"']([^\"']+)|(\S+))", start):
        return wrapped[1] or wrapped[2]
    found = re.match(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S+)", start)
    return found[1] if found else None


def _environment(program: Path, root: Path) -> Iterator[Path]:
    for path in _links(program):
        prefix = path.parent.parent
        if "node_modules" in path.parts:
            yield Path(*path.parts[: path.parts.index("node_modules") + 1])
        elif (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists():
            yield from _parts(prefix) if root.is_relative_to(prefix) else [prefix]
            with contextlib.suppress(OSError):
                settings = (prefix / "pyvenv.cfg").read_text(errors="replace")
                for home in re.findall(r"(?m)^home\s*=\s*(.+)$", settings):
                    yield from _parts(Path(home).parent)
        elif path.parent.name == "bin" and not path.is_relative_to(root):
            yield from _parts(prefix)
        elif path.parent.name == "bin" and any(prefix.glob("lib/python3*/os.py")):
            yield from _parts(prefix)  # a whole Python, kept inside the project


def _parts(prefix: Path) -> Iterable[Path]:
    """A prefix like ~/.local also holds the user's own files."""
    parts = (prefix / name for name in ("bin", "lib", "lib64", "libexec", "pyvenv.cfg"))
    return (part for part in parts if part.exists())


def _links(path: Path) -> Iterator[Path]:
    yield path
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield path
