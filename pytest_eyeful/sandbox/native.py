"""The Linux sandbox that needs no root and no other program: Landlock and seccomp."""

import contextlib
import marshal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox.audit import classify
from pytest_eyeful.sandbox.process import refuse_image, supervise
from pytest_eyeful.sandbox.protocol import MEBIBYTE, Job, Outcome, Sandbox, Seen
from pytest_eyeful.text import tail

_START = (
    f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
    "from pytest_eyeful.sandbox.linux.supervisor import main; main()"
)


@dataclass(frozen=True, kw_only=True)
class Native(Sandbox):
    kind = "native"
    sees_reads = True
    highest_abi: int = 99
    """Lowered in tests, to behave as on an older kernel."""

    def run(self, job: Job) -> Outcome:
        refuse_image(job)
        with tempfile.TemporaryFile() as orders, tempfile.TemporaryFile() as account:
            orders.write(marshal.dumps(self._orders(job)))
            orders.seek(0)
            files = (orders.fileno(), account.fileno())
            supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, *map(str, files)],
                stdin=subprocess.PIPE,  # its end, by our choice or our death, ends the job
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=files,
                start_new_session=True,
            )

            def stop() -> None:
                assert supervisor.stdin
                supervisor.stdin.close()
                supervisor.wait()

            outcome = supervise(self, job, supervisor, stop)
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
