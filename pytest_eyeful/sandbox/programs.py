"""Finds a program, and what it must read in order to start."""

import contextlib
import functools
import glob
import os
import re
import shutil
import sys
import zipfile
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
_VERSION_ENTRY = re.compile(r"(?im)^\W*(v|version |release )?\d+\.\d+")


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
        homes = [*self.site_folders, *_within(self.site_folders, "*/_vendor")]
        names = [f"{package}{suffix}" for package in sorted(packages) for suffix in ("", ".py")]
        return tuple(home / name for home in homes for name in names if (home / name).exists())

    @functools.cache  # noqa: B019
    def copies(self, packages: frozenset[str]) -> tuple[Path, ...]:
        """Add to the installed copies those that are vendored in less usual places."""
        names = (f"{package}{suffix}" for package in sorted(packages) for suffix in ("", ".py"))
        homes = _within(self.site_folders, "*/*vendor*/", "*/*/*vendor*/")
        others = (home / name for name in names for home in homes)
        return tuple(dict.fromkeys([*self.installed(packages), *filter(Path.exists, others)]))

    @functools.cache  # noqa: B019
    def traces(self, packages: frozenset[str]) -> tuple[Path, ...]:
        """Find what tells of the copies from outside them: bytecode, changelogs and wheels."""
        found: list[Path] = []
        for copy in self.copies(packages):
            if copy.is_file():
                found += copy.parent.glob(f"__pycache__/{glob.escape(copy.stem)}.*.pyc")
            found += filter(_quotes_changelog, _descriptions(copy))
        return (*found, *(wheel for wheel, held in self._wheels.items() if held & packages))

    @functools.cached_property
    def _wheels(self) -> dict[Path, set[str]]:
        """Those of pip and setuptools, from which environments are made, with what they vendor."""
        folders, wheels = [Path("/usr/share/python-wheels")], {}
        for site in self.site_folders:
            folders += [site.parent / "ensurepip/_bundled", site / "virtualenv/seed/wheels/embed"]
        for wheel in _within(tuple(folders), "*.whl"):
            with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(wheel) as files:
                wheels[wheel] = set(re.findall(r"/_vendor/(?=(.+?)/)", "\n".join(files.namelist())))
        return wheels


@functools.cache
def _within(folders: tuple[Path, ...], *patterns: str) -> list[Path]:
    return [found for folder in folders for each in patterns for found in folder.glob(each)]


@functools.cache
def node_copies(name: str, readable: tuple[Path, ...]) -> tuple[Path, ...]:
    """Find the copies of an npm package within `readable` and the system, at any depth."""
    tops = (*readable, *_SYSTEM_PREFIXES)
    homes = [top / rest for top in tops for rest in ("node_modules", "lib/node_modules")]
    homes += [Path("/usr/share/nodejs"), *(top for top in tops if top.name == "node_modules")]
    seen: set[Path] = set()
    while homes:
        if (home := homes.pop().resolve()) not in seen and home.is_dir():
            seen.add(home)
            homes += [p for at in ("*", "@*/*", ".pnpm/*") for p in home.glob(f"{at}/node_modules")]
    manifests = (home / name / "package.json" for home in seen)
    return tuple(sorted({each.parent.resolve() for each in manifests if each.exists()}))


def _descriptions(copy: Path) -> Iterator[Path]:
    """Find the metadata of the distribution that installed `copy`, whatever its name."""
    for record in _within((copy.parent,), "*.dist-info/RECORD"):
        with contextlib.suppress(OSError):
            listed, name = b"\n" + record.read_bytes(), b"\n" + os.fsencode(copy.name)
            if name + b"/" in listed or name + b"," in listed:
                yield from record.parent.glob("METADATA")


def _quotes_changelog(metadata: Path) -> bool:
    return bool(_VERSION_ENTRY.search(metadata.read_text(errors="replace").partition("\n\n")[2]))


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
    if interpreter := interpreter_of(path):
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


def interpreter_of(path: Path) -> str | None:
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
