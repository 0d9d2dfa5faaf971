"""The Linux sandbox that needs no root and no other program: Landlock and seccomp."""

import contextlib
import marshal
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox.audit import classify
from pytest_eyeful.sandbox.linux import process_tree
from pytest_eyeful.sandbox.process import refuse_image, supervise
from pytest_eyeful.sandbox.protocol import MEBIBYTE, Job, Outcome, Sandbox, Seen
from pytest_eyeful.text import tail

_START = (
    f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
    "from pytest_eyeful.sandbox.linux.supervisor import main; main()"
)
_PATIENCE_SECONDS = 30.0
"""How long the supervisor may take to start a job, and to end it. Either takes milliseconds."""


@dataclass(frozen=True, kw_only=True)
class Native(Sandbox):
    kind = "native"
    sees_reads = True
    highest_abi: int = 99
    """Lowered in tests, to behave as on an older kernel."""

    def run(self, job: Job) -> Outcome:
        refuse_image(job)
        # The job ends when the lifeline is closed, by our choice or by our death.
        lifeline, its_end = socket.socketpair()
        with (
            lifeline,
            its_end,
            tempfile.TemporaryFile() as orders,
            tempfile.TemporaryFile() as account,
        ):
            orders.write(marshal.dumps(self._orders(job)))
            orders.seek(0)
            files = (orders.fileno(), account.fileno())
            supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, *map(str, files)],
                stdin=its_end.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=files,
                start_new_session=True,
            )
            its_end.close()
            _await_start(supervisor, lifeline)
            outcome = supervise(self, job, supervisor, lambda: _stop(supervisor, lifeline))
            account.seek(0)
            with contextlib.suppress(EOFError, ValueError):
                told = marshal.load(account)
                return replace(
                    outcome,
                    exit_code=told["exit_code"],
                    stopped=outcome.stopped or self.overrun(told["limit"], job),
                    audit=classify(job, told["reads"], told["others"]),
                    seen=Seen(told["reads"], told["probes"]),
                )
        raise EyefulError(f"The native sandbox failed: {tail(outcome.stderr, 500)}")

    def _orders(self, job: Job) -> dict[str, Any]:
        read, listed = job.policy.split()
        return {
            "argv": list(map(str, job.argv)),
            "cwd": str(job.cwd),
            "env": {name: str(value) for name, value in job.environment().items()},
            "scratch": str(job.scratch),
            "read": read,
            "listed": listed,
            "port": job.gateway and job.gateway.port,
            "memory": self.memory_mb * MEBIBYTE,
            "processes": self.processes,
            "highest_abi": self.highest_abi,
        }


def _await_start(supervisor: "subprocess.Popen[bytes]", lifeline: socket.socket) -> None:
    """Wait until the supervisor has started the job, or has died."""
    lifeline.settimeout(_PATIENCE_SECONDS)
    try:
        lifeline.recv(1)
    except BaseException as error:
        with supervisor:
            _kill(supervisor)
        raise _hung("start") if isinstance(error, TimeoutError) else error from None


def _stop(supervisor: "subprocess.Popen[bytes]", lifeline: socket.socket) -> None:
    lifeline.close()
    try:
        supervisor.wait(_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        _kill(supervisor)
        raise _hung("end") from None


def _kill(supervisor: "subprocess.Popen[bytes]") -> None:
    """Kill the supervisor last, since the job's orphans can be found only as its children."""
    supervisor.send_signal(signal.SIGSTOP)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process_tree.kill_members(supervisor.pid) and time.monotonic() < deadline:
        pass
    supervisor.kill()


def _hung(step: str) -> EyefulError:
    return EyefulError(
        f"The native sandbox did not {step} its job within {_PATIENCE_SECONDS:g} s, so it was "
        "killed. Run again, or use --eyeful-sandbox docker."
    )
