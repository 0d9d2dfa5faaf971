"""A command as it will run on this machine: what it may read, and what it is made of."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change
from pytest_eyeful.repo.diffs import changed_packages, changed_paths
from pytest_eyeful.repo.files import files_of
from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.answers import answers_in
from pytest_eyeful.sandbox.policy import Policy
from pytest_eyeful.sandbox.programs import Program
from pytest_eyeful.store.files import digest, file_digest
from pytest_eyeful.text import json_object

PLACEHOLDER = re.compile(r"\{(diff|base|head|out|model)\}")
NOT_SOURCE = {"__pycache__", ".git", ".eyeful", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    env: dict[str, str]
    programs: tuple[Program, ...]
    """Its own and its helpers'. There are none where they come from an image."""
    granted: tuple[Path, ...]
    listed: tuple[Path, ...]
    content: str
    """A digest of the reviewer's own files, the same on every machine."""
    runtime: str
    """A digest of the program that runs them."""
    digests: dict[str, str]
    """Of each file in those two, by its real path."""
    project_reads: tuple[str, ...]
    """Digests of the other files that `read` grants by a path from the project."""
    answers: tuple[Path, ...]
    """What holds answers within its grants, whether or not this run names it."""
    started: tuple[Path, ...]
    """The installed packages that are the program itself."""
    runs_models_code: bool = True
    """False where its model is known to run no code and to open no file."""
    tracked: tuple[Path, ...] = ()
    """More that it may read. An edit there changes its version, and reviews again if it is read."""

    def tracking(self, paths: Sequence[Path], listed: Iterable[Path]) -> Self:
        answers = answers_in(paths)
        files = _digests(paths, answers)
        return replace(
            self,
            answers=(*self.answers, *answers),
            tracked=tuple(paths),
            listed=(*self.listed, *listed),
            digests=self.digests | {os.path.realpath(file[0]): file[2] for file in files},
            project_reads=(*self.project_reads, *(file[2] for file in files)),
        )

    def policy(self, change: Change, context: Context) -> Policy:
        read = [*self.granted, *self.tracked, *filter(None, [change.corpus])]
        hidden, listed = [*context.answers, *self.answers], list(self.listed)
        # Where a subject comes from the project's own history, a tracked file may hold its fix.
        repositories = {a for a in context.answers for p in self.tracked if p.is_relative_to(a)}
        hidden += [top / path for top in repositories for path in changed_paths(change.diff)]
        packages = changed_packages(change.diff) if self.runs_models_code else frozenset()
        copies: list[Path] = []
        for program in self.programs:
            read += program.read
            private = (context.root, *program.traces(packages))
            hidden += [*program.shipped_answers, *(p for p in private if p not in self.granted)]
            copies += [copy for copy in program.copies(packages) if copy not in self.granted]
            listed += program.import_folders
        if not change.is_library:
            return Policy(tuple(read), (*hidden, *copies), tuple(listed))
        if self.runs_models_code and self.programs and (name := _npm_name(change)):
            found = programs.node_copies(name, tuple(read))
            copies = [copy for copy in found if copy not in self.granted]
            read += [copy / "node_modules" for copy in copies]
        # With a stand-in for the program itself, another reviewer would be measured.
        replaced = tuple(copy for copy in copies if copy not in self.started)
        return Policy(tuple(read), tuple(hidden), tuple(listed), replaced)


def prepare(
    argv: Sequence[str],
    sources: Iterable[Path],
    read: Sequence[Path],
    helpers: Iterable[str],
    context: Context,
    *,
    in_image: bool,
) -> Launch:
    root = context.root
    sources = [_existing(root, path, "sources") for path in sources]
    relative = [
        _existing(root, path, "read") for path in read if not path.expanduser().is_absolute()
    ]
    read = [_existing(root, path, "read") for path in read]
    program = None if in_image else programs.find(argv[0], root)
    used = [program, *(programs.find(name, root) for name in helpers)] if program else []
    arguments, named = [], []
    for argument in argv[bool(program) :]:
        option, value = re.findall(r"(?s)^(--[\w-]+=)?(.*)", argument)[0]
        path = Path(os.path.abspath(root / value))
        # An image has files of its own at absolute paths, and "." is the checkout.
        is_ours = not (in_image and os.path.isabs(value)) and not PLACEHOLDER.search(value)
        if is_ours and (os.path.isfile(path) or (path in (*sources, *read) and path != root)):
            if path.is_file():
                named.append(path)
            argument = f"{option}{path}"
        arguments.append(argument)

    # A file of the project that it reads, such as a prompt, is as good as a source.
    prompts = [path for path in read if path.is_file() and path.is_relative_to(root)]
    own, env = [*named, *sources, *prompts], {}
    started: tuple[Path, ...] = ()
    if program:
        arguments.insert(0, str(program.path))
        env["PATH"] = programs.search_path(used)
        if "/" in argv[0] and not os.path.isabs(argv[0]):
            own.append(program.path)
        modules = _started_modules(argv, program)
        local = [p for name in modules for p in (root / name, root / f"{name}.py") if p.exists()]
        if local and "-m" in argv:
            own += local
            sources += local
            env["PYTHONPATH"] = str(root)
        started = program.installed(modules)
    answers = answers_in(dict.fromkeys([*own, *read]), context.answers)
    own_files = _digests(own, (*context.answers, *answers))
    runtime_files = _digests([*(each.path for each in used), *started], ())
    # A grant of the whole project also holds each run's own output.
    others = (path for path in relative if path not in own and not root.is_relative_to(path))
    # A search by pattern finds nothing in a folder that cannot be listed, and says nothing of it.
    searched = {up for path in (*own, *read) for up in path.parents if up.is_relative_to(root)}
    searched |= {path.parent for path in (*sources, *read) if _is_importable(path)}
    return Launch(
        tuple(arguments),
        env,
        tuple(used),
        granted=(*own, *read),
        listed=tuple(sorted(searched)),
        content=digest([file[1:] for file in own_files]),
        runtime=digest([file[1:] for file in runtime_files]),
        digests={os.path.realpath(file[0]): file[2] for file in (*own_files, *runtime_files)},
        project_reads=tuple(file[2] for file in _digests(others, (*context.answers, *answers))),
        answers=answers,
        started=started,
    )


def _npm_name(change: Change) -> str | None:
    if changed_packages(change.diff):
        return None
    manifest = files_of(change).content("package.json") or b""
    return json_object(manifest.decode(errors="replace")).get("name")


def _existing(root: Path, path: Path, option: str) -> Path:
    found = Path(os.path.abspath(root / path.expanduser()))
    if not found.exists():
        raise EyefulError(f"{option}= names {found}, which is absent. Paths start at {root}.")
    return found


def _is_importable(path: Path) -> bool:
    return path.suffix == ".py" or (path.is_dir() and any(path.glob("*.py")))


def _started_modules(argv: Sequence[str], program: Program) -> frozenset[str]:
    """The package behind `python -m` or a console script, which is the real program."""
    if argv[0].rpartition("/")[2].startswith("python"):
        return frozenset(re.findall(r"^(?:-\w+ )*-m (\w+)", " ".join(argv[1:])))
    with program.path.open("rb") as file:
        start = file.read(1024).decode(errors="replace")
    return frozenset(
        re.findall(r"(?m)^from (\w+)[\w.]* import", start) if "sys.exit(" in start else ()
    )


def walk(
    path: Path, answers: Collection[str], seen: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """`path` and all below it, less caches, environments and answers."""
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in seen:
        yield path
        for child in sorted(path.iterdir()):
            is_environment = os.path.exists(child / "pyvenv.cfg")
            if child.name not in NOT_SOURCE and str(child) not in answers and not is_environment:
                yield from walk(child, answers, seen | {real})


def _digests(paths: Iterable[Path], answers: Iterable[Path]) -> list[tuple[Path, str, str]]:
    """Each file, its name within its entry of `paths`, and its digest."""
    left_out = set(map(str, answers))
    return [
        (file, str(file.relative_to(path)), file_digest(file))
        for path in paths
        for file in walk(path, left_out)
        if file.is_file()
    ]
