"""The supervisor's descendants. It adopts orphans, so none can escape its notice."""

import contextlib
import os
import signal

_PAGE = os.sysconf("SC_PAGE_SIZE")


def status(pid: int | str) -> list[bytes]:
    """The fields of /proc/PID/stat after the name: state, parent, group and so on."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            return file.read().rpartition(b")")[2].split()
    except OSError:
        return []


def members(supervisor: int | None = None) -> dict[int, list[bytes]]:
    """List the descendants of `supervisor`, which by default is this process."""
    children: dict[int, dict[int, list[bytes]]] = {}
    for name in os.listdir("/proc"):
        if name.isdigit() and (fields := status(name)):
            children.setdefault(int(fields[1]), {})[int(name)] = fields
    tree: dict[int, list[bytes]] = {}
    parents = [supervisor or os.getpid()]
    while parents:
        found = children.pop(parents.pop(), {})
        tree |= found
        parents += found
    return tree


def includes(target: int) -> bool:
    """Whether a target of kill(), a process or a negated group, lies within the tree."""
    if target == 0:  # the caller's own group
        return True
    if target < 0:
        return any(int(fields[2]) == -target for fields in members().values())
    while target > 1 and (fields := status(target)):
        target = int(fields[1])
        if target == os.getpid():
            return True
    return False


def overrun(memory: int, processes: int) -> str | None:
    tree = members()
    if len(tree) > processes:
        return "processes"
    resident = sum(int(fields[21]) for fields in tree.values()) * _PAGE
    return "memory" if resident > memory else None


def reap() -> dict[int, int]:
    """The exit codes of children that have ended."""
    ended = {}
    with contextlib.suppress(ChildProcessError):
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            ended[found[0]] = os.waitstatus_to_exitcode(found[1])
    return ended


def kill_members(supervisor: int | None = None) -> bool:
    """Kill those that can be seen now, and tell whether any was still alive."""
    for pid in (tree := members(supervisor)):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return any(state != b"Z" for state, *_ in tree.values())


def kill_all() -> None:
    with contextlib.suppress(ChildProcessError):  # raised once nobody is left
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                kill_members()
