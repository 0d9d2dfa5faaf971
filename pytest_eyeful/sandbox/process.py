"""Collects a process's output within limits of time and size."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Sequence

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox.protocol import MEBIBYTE, Job, Outcome, Sandbox

_POLL_SECONDS = 0.05


def refuse_image(job: Job) -> None:
    if job.image:
        raise EyefulError(
            f"The image {job.image} needs Docker. Start a Docker engine, "
            "and run with --eyeful-sandbox auto or docker."
        )


def run_as_group(sandbox: Sandbox, job: Job, argv: Sequence[str]) -> Outcome:
    """Run `argv` in a process group of its own, which dies with it."""
    refuse_image(job)
    try:
        process = subprocess.Popen(
            argv,
            cwd=job.cwd,
            env=job.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        return Outcome(127, "", f"cannot run {argv[0]}: {error.strerror}", 0.0)

    def stop() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    return supervise(sandbox, job, process, stop)


def supervise(
    sandbox: Sandbox, job: Job, process: "subprocess.Popen[bytes]", stop: Callable[[], None]
) -> Outcome:
    """Read both pipes until `process` ends or overruns. `stop` must end all that it started."""
    assert process.stdout
    assert process.stderr
    started = time.monotonic()
    output = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
    limit = None
    with process, selectors.PollSelector() as pipes:
        try:
            for pipe in output:
                pipes.register(pipe, selectors.EVENT_READ)
            while not limit and pipes.get_map():
                ended = process.poll() is not None
                ready = pipes.select(0 if ended else _POLL_SECONDS)
                for key, _ in ready:
                    if chunk := os.read(key.fd, 1 << 16):
                        output[key.fd] += chunk
                    else:
                        pipes.unregister(key.fd)
                if sum(map(len, output.values())) > sandbox.output_mb * MEBIBYTE:
                    limit = "output"
                elif time.monotonic() - started > job.timeout:
                    limit = "time"
                elif ended and not ready:
                    break  # only a stray child holds the pipes now
            if not limit:
                process.wait(max(job.timeout - (time.monotonic() - started), _POLL_SECONDS))
        except subprocess.TimeoutExpired:
            limit = "time"
        finally:
            stop()
    stdout, stderr = (data.decode(errors="replace") for data in output.values())
    seconds = time.monotonic() - started
    stopped = sandbox.overrun(limit, job)
    return Outcome(process.returncode, stdout, stderr, seconds, stopped, limit == "time")
