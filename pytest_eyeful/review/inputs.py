"""What a reviewer read from outside its checkout. A cached review is used only while that holds."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Audit
from pytest_eyeful.review.launch import NOT_SOURCE, Launch, walk
from pytest_eyeful.sandbox.policy import RUNTIME, SHELL_FILES, Policy
from pytest_eyeful.sandbox.programs import PACKAGE
from pytest_eyeful.sandbox.protocol import Seen
from pytest_eyeful.sandbox.stamps import FILE, FOLDER, stamp
from pytest_eyeful.store.files import digest, file_digest

_BYTECODE = re.compile(r"/__pycache__(?:/([^/]+?)\.[^/]+\.pyc)?$")
_OUR_METADATA = re.compile(r"/pytest_eyeful-[^/]+\.dist-info(/|$)")
# These describe the machine, and differ on every runner of a CI service.
_MACHINE = (
    *("/proc/", "/sys/", "/dev/", "/run/"),
    *(f"{os.path.realpath(path)}/" for path in SHELL_FILES),
    *(f"{os.path.realpath(path)}/" for path in RUNTIME if path.is_relative_to("/etc")),
)


class Inputs(Struct, frozen=True, omit_defaults=True):
    """Each entry is (anchor, path from the anchor, state), so that a project can move."""

    read: list[tuple[str, bytes, str]] = []
    """The state is a digest of a file's content, or of a folder's names."""
    probed: list[tuple[str, bytes, str]] = []
    """The state is the kind of thing that was there."""
    assumed: bool = False
    """True where the review was stored without its inputs, which were noted at a later use."""
    secrets: list[str] | None = None
    """The names of the variables that `secrets=` passed on, where they were noted."""


class InputTracker:
    """Takes and checks the inputs of one command."""

    def __init__(self, launch: Launch, root: Path, answers: Iterable[Path]) -> None:
        self._launch = launch
        self._answers = frozenset(map(os.path.realpath, (*answers, *launch.answers)))
        self._found = tuple(f"{os.path.realpath(path)}/" for path in launch.answers)
        anchors = {f"grant {number}": path for number, path in enumerate(launch.granted)}
        for number, program in enumerate(launch.programs):
            anchors |= {f"program {number}.{n}": path for n, path in enumerate(program.read)}
        self._anchors = {"project": root, **anchors}

    def granted(self) -> Seen:
        """Stands in for what a job reads, where the sandbox cannot see that."""
        tops = (*self._launch.granted, *self._launch.tracked)
        paths = [path for top in tops for path in walk(top, self._answers)]
        real = [*map(os.path.realpath, paths), *self._package_lists, *self._launch.digests]
        links = {str(path): stamp(str(path)) for path in paths if path.is_symlink()}
        return Seen({path: stamp(path, listed=True) for path in real}, links)

    def assumed(self, audit: Audit | None, policy: Policy) -> Inputs:
        """For a review that was stored without its inputs: today's state of what it could read."""
        granted = self.granted()
        opened = {path: stamp(path, listed=True) for path in audit.opened} if audit else {}
        taken = self.take(Seen({**opened, **granted.reads}, granted.probes), policy)
        return Inputs(taken.read, taken.probed, assumed=True)

    def take(self, seen: Seen, policy: Policy, scratch: Path | None = None) -> Inputs:
        """The inputs of a job that has ended. Raises if one of them changed while it ran."""
        anchors = self._real_anchors()
        starts = [*anchors.values(), str(scratch or "/")]
        above = {str(parent) for start in starts for parent in Path(start).parents}
        by_path = {path: name for name, path in reversed(anchors.items())}
        stamps, opened = {**seen.probes, **seen.reads}, set(_sources(seen.reads))
        # A file's size or mode can steer a reviewer too, so one that it was granted counts whole.
        grants = tuple(f"{os.path.realpath(path)}/" for path in self._launch.granted)
        opened |= {p for p in stamps if _kind(stamps[p]) == FILE and f"{p}/".startswith(grants)}
        inputs = Inputs()
        for path in sorted({*stamps, *opened}):
            is_read = path in opened and bool(policy.verdict(path))
            if self._is_noise(path) or policy.replaces(path) or (path in above and not is_read):
                continue
            now = stamp(path, listed=is_read)
            state = self._content(path, now) if is_read else _kind(now)
            if self._differs(path, stamps.get(path, now), stamp(path, listed=is_read), is_read):
                raise _changed(path)
            if is_read and self._launch.digests.get(path, state) != state:
                raise _changed(path)
            entries = inputs.read if is_read else inputs.probed
            entries.append((*_anchored(path, by_path), state))
        return inputs

    def hold(self, inputs: Inputs, policy: Policy) -> bool:
        """Whether all is still as `inputs` has it, and none of it gave answers away."""
        anchors = {"": "", **self._real_anchors()}
        for entries, is_read in ((inputs.read, True), (inputs.probed, False)):
            for anchor, rest, state in entries:
                if anchor not in anchors:
                    return False
                if self._is_noise(path := anchors[anchor] + os.fsdecode(rest)):
                    continue
                if policy.replaces(path) or (is_read and f"{path}/".startswith(self._found)):
                    return False
                now = stamp(path, listed=is_read)
                if state != (self._content(path, now) if is_read else _kind(now)):
                    return False
        return True

    def _real_anchors(self) -> dict[str, str]:
        return {name: os.path.realpath(path) for name, path in self._anchors.items()}

    def _differs(self, path: str, then: str, now: str, is_read: bool) -> bool:
        if then == now:
            return False
        if is_read and _kind(now) == FOLDER:
            return self._content(path, then) != self._content(path, now)
        return is_read or _kind(then) != _kind(now)

    def _content(self, path: str, stamped: str) -> str:
        kind = _kind(stamped)
        if kind == FILE:
            return _file_content(path, stamped)
        return _folder_content(path, stamped, self._answers) if kind == FOLDER else kind

    def _is_noise(self, path: str) -> bool:
        if _BYTECODE.search(path) or f"{path}/".startswith(self._ignored):
            return not any(Path(path).is_relative_to(own) for own in self._granted_in_system)
        return bool(_OUR_METADATA.search(path))

    @functools.cached_property
    def _ignored(self) -> tuple[str, ...]:
        """An upgrade of our own package costs no review, unless it edits a granted program."""
        return (*_MACHINE, *(f"{path}/" for path in (PACKAGE, *self._answers)))

    @functools.cached_property
    def _granted_in_system(self) -> list[str]:
        """The user's own files in places that are otherwise ignored, such as /dev/shm."""
        real = map(os.path.realpath, (*self._launch.granted, *self._launch.tracked))
        return [path for path in real if f"{path}/".startswith(self._ignored)]

    @functools.cached_property
    def _package_lists(self) -> list[str]:
        """The files in which pip and npm list what they installed, with its hashes."""
        found = []
        for program in self._launch.programs:
            for site in program.site_folders:
                found += [site, *site.glob("*.dist-info/RECORD")]
            found += [p / ".package-lock.json" for p in program.read if p.name == "node_modules"]
        return list(map(os.path.realpath, found))


def _sources(paths: Iterable[str]) -> Iterator[str]:
    """Bytecode holds its source's time, which is new on a fresh machine. So the source counts."""
    for path in paths:
        compiled = _BYTECODE.search(path)
        yield f"{path[: compiled.start()]}/{compiled[1]}.py" if compiled and compiled[1] else path


def _kind(stamped: str) -> str:
    return ascii(stamped.partition("\0")[0])[1:-1]


@functools.lru_cache(maxsize=1 << 16)
def _file_content(path: str, _stamp: str) -> str:
    """Each file is hashed once in a process, however many reviews read it."""
    try:
        return file_digest(Path(path))
    except OSError:
        return "unreadable"


@functools.lru_cache(maxsize=1 << 12)
def _folder_content(path: str, stamped: str, answers: frozenset[str]) -> str:
    # A package's version is an input only where its files or its metadata were read.
    names = [name for name in stamped.split("\0")[1:] if not name.endswith(".dist-info")]
    names = [name for name in names if name not in NOT_SOURCE]
    return digest([os.fsencode(name) for name in names if f"{path}/{name}" not in answers])


def _anchored(path: str, anchors: Mapping[str, str]) -> tuple[str, bytes]:
    start = path
    while start and start not in anchors:
        start = start.rpartition("/")[0]
    return anchors.get(start, ""), os.fsencode(path[len(start) :])


def _changed(path: str) -> EyefulError:
    return EyefulError(
        f"{path} changed while the reviewer that reads it was being measured, so this review is "
        "void. Run again, and leave the reviewer's files alone until the run ends."
    )
