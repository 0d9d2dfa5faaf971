"""The system call filter: what is refused outright, and what the broker is asked about."""

import ctypes
import errno
import os
import socket
import struct

from pytest_eyeful.sandbox.linux.kernel import AUDIT_ARCH, NUMBER, PR_SET_DUMPABLE, call

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_KILL, _ERRNO, _NOTIFY, _ALLOW = 0x80000000, 0x00050000, 0x7FC00000, 0x7FFF0000
_X32_CALLS = 0x40000000
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_AF_INET, _AF_INET6, _SOCK_STREAM, _SOCK_SEQPACKET, _IPPROTO_TCP = 2, 10, 1, 5, 6
_SOCK_TYPE_MASK, _MSG_FASTOPEN, _AT_EMPTY_PATH = 0xF, 0x20000000, 0x1000

# Programs take "no such call" as an old kernel, and fall back to calls that we watch.
_ABSENT = ("io_uring_setup", "setxattrat", "removexattrat", "file_setattr")
_REFUSED = (
    *("open_by_handle_at", "bpf", "unshare", "setns"),
    *("add_key", "request_key", "keyctl", "shmget", "shmat", "msgget", "semget"),
)


def _op(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def _argument(index: int) -> bytes:
    return _op(_LOAD, 16 + 8 * index)


_ALLOWED = _op(_RETURN, _ALLOW)
_WATCHED = _op(_RETURN, _NOTIFY)
_DENIED = _op(_RETURN, _ERRNO | errno.EACCES)
_NO_SUCH_CALL = _op(_RETURN, _ERRNO | errno.ENOSYS)


def _require(*values: int) -> list[bytes]:
    """Go on if what was loaded is one of `values`, and otherwise deny."""
    tests = [_op(_IF_EQUAL, value, len(values) - index) for index, value in enumerate(values)]
    return [*tests, _DENIED]


def _without_fast_open(flags: int) -> list[bytes]:
    """TCP Fast Open would connect without calling connect()."""
    return [_argument(flags), _op(_IF_ANY_BIT, _MSG_FASTOPEN, 0, 1), _DENIED, _ALLOWED]


def _watched_by_path(flags: int) -> list[bytes]:
    """The C library also makes these calls for files that are open already, and often."""
    return [_argument(flags), _op(_IF_ANY_BIT, _AT_EMPTY_PATH, 0, 1), _ALLOWED, _WATCHED]


def _rules(watched: list[str], signals_scoped: bool) -> dict[str, list[bytes]]:
    socket_type = [_argument(1), _op(_AND, _SOCK_TYPE_MASK)]
    return {
        **{name: [_WATCHED] for name in watched},
        "newfstatat": _watched_by_path(3),
        "statx": _watched_by_path(2),
        **{name: [_NO_SUCH_CALL] for name in _ABSENT},
        **{name: [_DENIED] for name in _REFUSED},
        **({} if signals_scoped else {"pidfd_send_signal": [_NO_SUCH_CALL]}),
        "socket": [
            *(_argument(0), *_require(_AF_INET, _AF_INET6)),
            *(*socket_type, *_require(_SOCK_STREAM)),
            *(_argument(2), *_require(0, _IPPROTO_TCP)),
            _ALLOWED,
        ],
        # One end of a datagram pair could send to any unix socket.
        "socketpair": [*socket_type, *_require(_SOCK_STREAM, _SOCK_SEQPACKET), _ALLOWED],
        # It succeeds and does nothing: what the broker binds listens already.
        "listen": [_op(_RETURN, _ERRNO)],
        "sendto": _without_fast_open(3),
        "sendmsg": _without_fast_open(2),
        "sendmmsg": _without_fast_open(3),
        # It succeeds and does nothing, since the broker cannot audit an undumpable process.
        "prctl": [
            *(_argument(0), _op(_IF_EQUAL, PR_SET_DUMPABLE, 0, 1)),
            *(_op(_RETURN, _ERRNO), _ALLOWED),
        ],
    }


def install(watched: list[str], signals_scoped: bool, supervisor: socket.socket) -> None:
    """Filter this process and its descendants, and let `supervisor` answer the `watched` calls."""
    program = [
        *(_op(_LOAD, 4), _op(_IF_EQUAL, AUDIT_ARCH, 1), _op(_RETURN, _KILL)),
        *(_op(_LOAD, 0), _op(_IF_AT_LEAST, _X32_CALLS, 0, 1), _NO_SUCH_CALL),
    ]
    for name, rule in _rules(watched, signals_scoped).items():
        if name in NUMBER:
            program += [_op(_IF_EQUAL, NUMBER[name], 0, len(rule)), *rule]
    program.append(_ALLOWED)
    code = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    try:
        listener = call("seccomp", _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, header)
    except OSError:  # the second flag came with Linux 5.19
        listener = call("seccomp", _SET_MODE_FILTER, _NEW_LISTENER, header)
    # Until the listener is sent, an import or an open would wait for ever. So only built-in
    # functions are called here: `socket.send_fds` imports a module from Python 3.14 on.
    supervisor.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))])
    os.close(listener)
