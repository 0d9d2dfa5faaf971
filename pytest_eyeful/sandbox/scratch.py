"""Scratch space, away from the user's project so that no search of parent folders finds it."""

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from pytest_eyeful.store.files import require_room

_PREFIX = "eyeful-scratch-"


@contextlib.contextmanager
def scratch_space() -> Iterator[Path]:
    root = Path(os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX)))
    held = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(held, fcntl.LOCK_EX)  # tells `sweep` that its owner lives
        require_room(root)
        (root / "home").mkdir()
        (root / "tmp").mkdir()
        try:
            yield root
        finally:
            require_room(root)
    finally:
        _remove(root)
        os.close(held)


def sweep() -> None:
    """Remove what killed runs left behind."""
    for root in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            held = os.open(root, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                found = os.fstat(held)
                # A new folder is not locked yet.
                if found.st_uid == os.geteuid() and time.time() - found.st_mtime > 60:
                    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(root)
            finally:
                os.close(held)


def read_left_file(path: Path, scratch: Path, limit: int) -> bytes | None:
    """Up to `limit` bytes of a file that a job left, unless it is a link out or no plain file."""
    try:
        real = path.resolve(strict=True)
        if not real.is_relative_to(scratch) or not stat.S_ISREG(real.stat().st_mode):
            return None
        with real.open("rb") as file:
            return file.read(limit)
    except (OSError, RuntimeError):  # a loop of links raises the second
        return None


def _remove(root: Path) -> None:
    try:
        shutil.rmtree(root)
    except OSError:  # a job can leave read-only folders
        with contextlib.suppress(OSError):
            root.chmod(0o700)
            for parent, folders, _ in os.walk(root):
                for folder in (Path(parent, name) for name in folders):
                    if not folder.is_symlink():
                        folder.chmod(0o700)
        shutil.rmtree(root, ignore_errors=True)
