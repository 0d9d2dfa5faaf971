"""Landlock decides every file access, so no race can get around it."""

import contextlib
import os
import stat
import struct

from pytest_eyeful.sandbox.linux import MACHINE_FACTS
from pytest_eyeful.sandbox.linux.kernel import call

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_TRUNCATE = 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # 16 from ABI 5
_PATH_BENEATH = 1
SCOPES_ABI = 6
"""From here on Landlock itself keeps signals inside."""

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


def abi() -> int:
    try:
        return call("landlock_create_ruleset", None, 0, 1)
    except OSError as error:
        raise OSError(f"this kernel offers no Landlock ({error.strerror})") from None


def confine(version: int, read: list[str], listed: list[str], scratch: str) -> None:
    everything = (1 << _RIGHTS_BY_ABI.get(version, 16)) - 1
    scopes = 0b11 if version >= SCOPES_ABI else 0
    ruleset = call("landlock_create_ruleset", struct.pack("QQQ", everything, 0, scopes), 24, 0)
    for paths, rights in (
        ([*read, *MACHINE_FACTS], _EXECUTE | _READ_FILE | _READ_DIR),
        (listed, _READ_DIR),
        ([scratch, *_DEVICES], everything),
    ):
        for path in paths:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                _allow(ruleset, path, rights)
    call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    # Left open until exec, so that an entry of /proc keeps the inode that its rule is tied to.
    handle = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(handle).st_mode):
        rights &= _FILE_RIGHTS
    if rights:
        call("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
    if not path.startswith("/proc/"):
        os.close(handle)
