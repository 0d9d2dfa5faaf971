"""Answers the job's watched system calls: it notes paths, and refuses what Landlock misses."""

import contextlib
import errno
import fcntl
import os
import socket
import struct

from pytest_eyeful.sandbox.linux import process_tree
from pytest_eyeful.sandbox.linux.kernel import NUMBER
from pytest_eyeful.sandbox.linux.loopback import Loopback
from pytest_eyeful.sandbox.stamps import stamp

_RECEIVE, _SEND, _ADD_FD, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_SYNC_WAKE_UP = _CONTINUE = _REPLACE_FD = 1
_AS_ANSWER = 2
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_PROCEED = -1
_MOST_PATHS = 200_000

# Which arguments hold a call's folder descriptor, its path and its flags.
_Shape = tuple[int | None, int | None, int | None]
_OPENS: dict[str, _Shape] = {
    "open": (None, 0, 1),
    "openat": (0, 1, 2),
    "openat2": (0, 1, 2),
    "creat": (None, 0, None),
    "execve": (None, 0, None),
    "execveat": (0, 1, None),
}
_ALTERS: dict[str, _Shape] = {
    **dict.fromkeys(("truncate", "chmod", "chown", "lchown", "utime", "utimes"), (None, 0, None)),
    **dict.fromkeys(("setxattr", "lsetxattr", "removexattr", "lremovexattr"), (None, 0, None)),
    **dict.fromkeys(("fchmod", "fchown", "fsetxattr", "fremovexattr"), (0, None, None)),
    **dict.fromkeys(("fchmodat", "futimesat"), (0, 1, None)),
    **dict.fromkeys(("fchmodat2", "utimensat"), (0, 1, 3)),
    "fchownat": (0, 1, 4),
}
_PROBES: dict[str, _Shape] = {
    **dict.fromkeys(("stat", "lstat", "access", "readlink"), (None, 0, None)),
    **dict.fromkeys(("faccessat", "readlinkat"), (0, 1, None)),
    **dict.fromkeys(("newfstatat", "faccessat2"), (0, 1, 3)),
    "statx": (0, 1, 2),
}
_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_NAMES = {number: name for name, number in NUMBER.items()}


def watched(signals_scoped: bool) -> list[str]:
    return [*_OPENS, *_PROBES, *_ALTERS, "bind", "connect", *(() if signals_scoped else _SIGNALS)]


class Broker:
    def __init__(self, listener: int, scratch: str, port: int | None) -> None:
        self.listener = listener
        self.scratch = scratch + "/"
        self.loopback = Loopback(port)
        self.reads: dict[str, str] = {}
        """Paths outside the scratch space that were opened to read, each with its first stamp."""
        self.probes: dict[str, str] = {}
        """The same for paths that were only looked up, and for the links on the way."""
        self.others: set[str] = set()
        with contextlib.suppress(OSError):  # faster, from Linux 6.6
            fcntl.ioctl(listener, _SET_FLAGS, _SYNC_WAKE_UP)

    @property
    def flooded(self) -> bool:
        return len(self.reads) + len(self.probes) + len(self.others) > _MOST_PATHS

    def answer(self) -> None:
        notice = bytearray(80)
        with contextlib.suppress(OSError):  # the caller has died or been interrupted
            fcntl.ioctl(self.listener, _RECEIVE, notice)
            ticket, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", notice)
            try:
                code = self._decide(ticket, pid, _NAMES[number], arguments)
            except OSError as error:
                code = error.errno or errno.EACCES
            except (OverflowError, struct.error):
                code = errno.EFAULT
            reply = (0, _CONTINUE) if code == _PROCEED else (-code, 0)
            fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", ticket, 0, *reply))

    def _decide(self, ticket: int, pid: int, name: str, arguments: list[int]) -> int:
        """An errno, 0 for a call that we made in its place, or `_PROCEED`."""
        if name in _OPENS:
            return self._open(ticket, pid, name, arguments)
        if shape := _PROBES.get(name) or _ALTERS.get(name):
            flagged = shape[2] and arguments[shape[2]] & _AT_SYMLINK_NOFOLLOW
            on_link = name.startswith(("l", "readlink")) or flagged
            path = self._target(pid, shape, arguments, follow=not on_link)
            if name in _PROBES:
                self._note_probe(path)
            return _PROCEED if name in _PROBES or self._inside(path) else errno.EACCES
        if name in ("bind", "connect"):
            return self._replace_socket(ticket, pid, name, arguments)
        target = _signed(arguments[0])
        if target > 0 and not process_tree.status(target):
            return errno.ESRCH
        return _PROCEED if process_tree.includes(target) else errno.EPERM

    def _inside(self, path: str) -> bool:
        return f"{path}/".startswith(self.scratch)

    def _note_probe(self, path: str) -> None:
        if path not in self.probes and not self._inside(path):
            self.probes[path] = stamp(path)

    def _target(self, pid: int, shape: _Shape, arguments: list[int], *, follow: bool) -> str:
        """The real path that a call names."""
        folder, name, _ = shape
        address = 0 if name is None else arguments[name]
        path = os.fsdecode(_memory(pid, address, 4096).partition(b"\0")[0]) if address else ""
        if not path.startswith("/"):
            descriptor = _AT_FDCWD if folder is None else _signed(arguments[folder])
            start = "cwd" if descriptor == _AT_FDCWD else f"fd/{descriptor}"
            follow = follow or not path
            path = f"/proc/{pid}/{start}/{path}"
        real, links = _resolve(pid, path, follow)
        for link in links:
            if not link.startswith("/proc/"):
                self._note_probe(link)
        return real

    def _open(self, ticket: int, pid: int, name: str, arguments: list[int]) -> int:
        index = _OPENS[name][2]
        flags = os.O_WRONLY if name == "creat" else arguments[index] if index else os.O_RDONLY
        if name == "openat2":
            [flags] = struct.unpack("Q", _memory(pid, flags, 8))
        path = self._target(pid, _OPENS[name], arguments, follow=not flags & os.O_NOFOLLOW)
        if self._inside(path):
            return _PROCEED
        reading = not flags & (os.O_WRONLY | os.O_PATH) and not os.path.islink(path)
        if reading and path == "/proc/self/stat":
            return self._open_own_figures(ticket, pid, flags)
        if not reading:
            self.others.add(path)
            self._note_probe(path)
        elif path not in self.reads:
            self.reads[path] = stamp(path, listed=True)
        # Before ABI 3, Landlock lets a read-only open empty the file.
        empties = flags & os.O_TRUNC and os.path.isfile(path)
        return errno.EACCES if empties else _PROCEED

    def _open_own_figures(self, ticket: int, pid: int, flags: int) -> int:
        """Node.js reads its memory use there, and Vitest hangs if it cannot.

        Landlock could grant that file only with all of /proc.
        """
        with open(f"/proc/{pid}/stat", "rb") as figures:
            handed = (ticket, _AS_ANSWER, figures.fileno(), 0, flags & os.O_CLOEXEC)
            fcntl.ioctl(self.listener, _ADD_FD, struct.pack("QIIII", *handed))
        return 0

    def _replace_socket(self, ticket: int, pid: int, name: str, arguments: list[int]) -> int:
        descriptor = _signed(arguments[0])
        with open(f"/proc/{pid}/fdinfo/{descriptor}") as info:
            flags = int(info.read().split("flags:")[1].split()[0], 8)
        with socket.socket() as made:
            prepare = self.loopback.bind if name == "bind" else self.loopback.connect
            prepare(made, _memory(pid, arguments[1], 8))
            made.setblocking(not flags & os.O_NONBLOCK)
            swap = (ticket, _REPLACE_FD, made.fileno(), descriptor, flags & os.O_CLOEXEC)
            fcntl.ioctl(self.listener, _ADD_FD, struct.pack("QIIII", *swap))
        return 0


def _signed(argument: int) -> int:
    return (argument + (1 << 31)) % (1 << 32) - (1 << 31)


def _memory(pid: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address)
    finally:
        os.close(memory)


def _resolve(pid: int, path: str, follow: bool) -> tuple[str, list[str]]:
    """Like realpath, but /proc/self is the caller's. Also gives the links that it followed."""
    real, parts, links = "", path.split("/")[::-1], list[str]()
    while parts:
        part = parts.pop()
        if part == "..":
            real = real.rpartition("/")[0]
        elif real == "/proc" and part in ("self", "thread-self"):
            real = f"/proc/{pid}"
        elif part not in ("", "."):
            try:
                link = os.readlink(f"{real}/{part}") if parts or follow else None
            except OSError:
                link = None
            if link is None or len(links) == 40:
                real = f"{real}/{part}"
            else:
                links.append(f"{real}/{part}")
                real = "" if link.startswith("/") else real
                parts += link.split("/")[::-1]
    own = f"/proc/{pid}/"
    return "/proc/self/" + real.removeprefix(own) if real.startswith(own) else real or "/", links
