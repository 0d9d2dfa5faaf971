"""The job's sockets. We make each in its place, since it could change an address after a check."""

import errno
import os
import socket
import struct

_HOST = "127.0.0.1"
_LISTENING = "0A"


class Loopback:
    """It may reach the gateway, and servers of its own on ports that the kernel picked."""

    def __init__(self, gateway: int | None) -> None:
        self._gateway = gateway
        self._own: dict[int, int] = {}
        """The inode of the job's last listener on each port."""

    def bind(self, made: socket.socket, address: bytes) -> None:
        host, port = _parsed(address)
        if host not in (_HOST, "0.0.0.0") or (port and port not in self._own):
            raise OSError(errno.EACCES, "")
        made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        made.bind((_HOST, port))
        made.listen()
        self._own[made.getsockname()[1]] = os.fstat(made.fileno()).st_ino

    def connect(self, made: socket.socket, address: bytes) -> None:
        host, port = _parsed(address)
        if host != _HOST or (port != self._gateway and port not in self._own):
            raise OSError(errno.EACCES, "")
        if port != self._gateway and not _is_listening(self._own[port]):
            raise OSError(errno.ECONNREFUSED, "")  # someone else may have the port by now
        made.settimeout(5)
        made.connect((_HOST, port))


def _parsed(address: bytes) -> tuple[str, int]:
    if struct.unpack_from("H", address)[0] != socket.AF_INET:
        raise OSError(errno.EACCES, "")
    return socket.inet_ntoa(address[4:8]), int.from_bytes(address[2:4], "big")


def _is_listening(inode: int) -> bool:
    with open("/proc/net/tcp") as table:
        rows = map(str.split, table)
        return any(row[3] == _LISTENING and row[9] == str(inode) for row in rows)
