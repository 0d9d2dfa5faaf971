"""Starts one job confined, answers for it while it runs, and leaves none of it alive."""

import marshal  # json would import re, which is a quarter of our start-up time
import os
import resource
import select
import signal
import socket
import sys
import time

from pytest_eyeful.sandbox.linux import broker, kernel, landlock, process_tree, seccomp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_LIFELINE = 0
_CHECK_SECONDS = 0.1
_LARGEST_FILE = 2 << 30


def main() -> None:
    orders_file, account_file = map(int, sys.argv[1:])
    os.set_inheritable(account_file, False)
    with open(orders_file, "rb") as file:
        orders = marshal.load(file)
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    ours, theirs = socket.socketpair()
    job = os.fork()
    if not job:
        _become_job(orders, theirs)
    theirs.close()
    try:
        problem, listeners, _, _ = socket.recv_fds(ours, 4096, 1)
        if not listeners:
            sys.exit(problem.decode())
        calls = broker.Broker(listeners[0], orders["scratch"], orders["port"])
        os.write(_LIFELINE, b".")  # pytest waits for this word that the job has started
        exit_code, limit = _watch(job, calls, orders)
    finally:
        process_tree.kill_all()
    account = {"reads": calls.reads, "probes": calls.probes, "others": list(calls.others)}
    with open(account_file, "wb") as file:
        marshal.dump({"exit_code": exit_code, "limit": limit, **account}, file)
    os._exit(0)  # nothing to tidy, and it saves milliseconds


def _become_job(orders: "dict[str, Any]", supervisor: socket.socket) -> "NoReturn":
    try:
        os.setsid()
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), _LIFELINE)
        os.chdir(orders["cwd"])
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if resource.getrlimit(resource.RLIMIT_FSIZE)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))
        abi = min(landlock.abi(), orders["highest_abi"])
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        landlock.confine(abi, orders["read"], orders["listed"], orders["scratch"])
        kernel.drop_privileges()
        scoped = abi >= landlock.SCOPES_ABI
        seccomp.install(broker.watched(scoped), scoped, supervisor)
    except Exception as error:
        supervisor.send(str(error).encode())
        os._exit(1)
    try:
        os.execvpe(orders["argv"][0], orders["argv"], orders["env"])
    except OSError as error:
        os.write(2, os.fsencode(f"cannot run {orders['argv'][0]}: {error.strerror}\n"))
    finally:
        os._exit(127)


def _watch(job: int, calls: broker.Broker, orders: "dict[str, Any]") -> tuple[int, str | None]:
    """The job's exit code, and the limit that it overran."""
    events = select.poll()
    ended = kernel.call("pidfd_open", job, 0)  # the os module of conda's Python lacks it
    for source in (calls.listener, ended, _LIFELINE):
        events.register(source, select.POLLIN)
    next_check = time.monotonic() + _CHECK_SECONDS
    while True:
        ready = dict(events.poll(_CHECK_SECONDS * 1000))
        if _LIFELINE in ready:
            return -signal.SIGKILL, None
        if ready.get(calls.listener, 0) & select.POLLIN:
            calls.answer()
        if ended in ready or time.monotonic() >= next_check:
            if (exit_code := process_tree.reap().get(job)) is not None:
                return exit_code, None
            started = time.monotonic()
            if limit := process_tree.overrun(orders["memory"], orders["processes"]):
                return -signal.SIGKILL, limit
            if calls.flooded:
                return -signal.SIGKILL, "paths"
            # A census reads every process of the machine, so keep it to a fiftieth of a core.
            next_check = started + min(max(_CHECK_SECONDS, 50 * (time.monotonic() - started)), 1)
