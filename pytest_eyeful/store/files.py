"""Digests, and writes that are whole or absent."""

import errno
import functools
import hashlib
import os
import shutil
import threading
from pathlib import Path

import msgspec

from pytest_eyeful.errors import Halt

FORMAT = 1
"""The version of every file that we store."""
_ROOM = 1 << 20


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def file_digest(path: Path) -> str:
    stat = path.stat()
    return _file_digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@functools.lru_cache(maxsize=65536)
def _file_digest(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_native_id()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None


def append_to(path: Path, data: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        raise cannot_write(path, error) from None


def disk_is_full(path: Path) -> Halt:
    return cannot_write(path, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))


def cannot_write(path: Path | str, error: OSError) -> Halt:
    return Halt(
        f"Cannot write {path}: {error.strerror}. Fix that and run again: "
        "finished work is in the cache."
    )


def require_room(folder: Path) -> None:
    """On a full disk programs fail in their own ways, and none of that may count as a result."""
    if shutil.disk_usage(folder).free < _ROOM:
        raise disk_is_full(folder)


def make_ignored_folder(path: Path) -> None:
    """Create a folder that keeps itself out of git."""
    if not (path / ".gitignore").exists():
        write_whole(path / ".gitignore", b"*\n")


def explained(error: OSError) -> OSError | Halt:
    """A message for a disk that is full or read-only, wherever that came to light."""
    unwritable = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
    return cannot_write(error.filename or "a file", error) if unwritable else error
