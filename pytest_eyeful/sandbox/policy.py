"""Which paths a job may read."""

import functools
import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

RUNTIME = tuple(
    Path(name)
    for name in (
        *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"),
        *("/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d"),
        *("/etc/localtime", "/etc/timezone", "/etc/locale.alias", "/etc/os-release"),
        *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts", "/etc/host.conf"),
        *("/etc/mime.types", "/etc/gitattributes", "/etc/ssl/certs", "/etc/ssl/openssl.cnf"),
        *("/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/crypto-policies"),
        *glob.glob("/etc/python3*"),
        *glob.glob("/etc/java*"),
    )
    if os.path.exists(name)
)
"""The system's programs and libraries, and the settings that they start from."""
_REAL_RUNTIME = tuple(map(os.path.realpath, RUNTIME))
SHELL_FILES = tuple(
    Path(name)
    for name in (
        *("/etc/profile", "/etc/bash.bashrc", "/etc/bashrc", "/etc/inputrc", "/etc/shells"),
        "/etc/debian_version",  # pip fails where this exists and cannot be read
    )
    if os.path.exists(name)
)
"""What a shell reads as it starts. /etc/profile.d is left out, since it may export keys."""


@dataclass(frozen=True)
class Policy:
    """The rule for the closest parent path applies. A path in `read` and `hidden` is hidden."""

    read: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    listed: tuple[Path, ...] = ()
    """Folders whose names alone are readable, as an import from them needs."""
    replaced: tuple[Path, ...] = ()
    """Hidden copies of the library under review, for which the checkout's own stands in."""

    @functools.cached_property
    def rules(self) -> dict[str, bool]:
        """Whether each real path is readable, parents first."""
        rules = dict.fromkeys((*_REAL_RUNTIME, *map(os.path.realpath, self.read)), True)
        rules |= {os.path.realpath(path): False for path in (*self.hidden, *self.replaced)}
        return dict(sorted(rules.items()))

    def verdict(self, path: str) -> bool | None:
        """True if the real `path` is granted, False if hidden, and None if neither."""
        while path not in self.rules and path != "/":
            path = os.path.dirname(path)
        return self.rules.get(path)

    def replaces(self, path: str) -> bool:
        """Tell whether the real `path` is part of a copy that has a stand-in."""
        return f"{path}/".startswith(self._real_replaced)

    @functools.cached_property
    def _real_replaced(self) -> tuple[str, ...]:
        return tuple(f"{os.path.realpath(path)}/" for path in self.replaced)

    def split(self) -> tuple[list[str], list[str]]:
        """For an allow-list: the trees that are wholly readable, and folders only to list."""
        hidden = [p for p, readable in self.rules.items() if not readable and os.path.lexists(p)]
        above_hidden = {str(parent) for path in hidden for parent in Path(path).parents}
        listed = [os.path.realpath(path) for path in self.listed]

        def whole_trees(path: str) -> Iterator[str]:
            if path not in above_hidden:
                yield path
                return
            listed.append(path)
            for entry in os.scandir(path):
                # Granting a link would grant its target, which may be the hidden folder.
                if entry.path not in self.rules and not entry.is_symlink():
                    yield from whole_trees(entry.path)

        roots = (path for path, readable in self.rules.items() if readable)
        return [tree for root in roots for tree in whole_trees(root)], listed
