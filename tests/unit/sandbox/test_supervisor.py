"""The native sandbox's supervisor, made to hang at each step of a job."""

import secrets
import sys
from pathlib import Path

import pytest
from kit.processes import eventually, processes_with

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox import native
from pytest_eyeful.sandbox.policy import Policy
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.sandbox.scratch import scratch_space

HANG = "lambda *_: time.sleep(600)"
DAEMON = "import os, time\nif not os.fork(): os.setsid()\ntime.sleep(600)"


@pytest.fixture
def run(monkeypatch):
    """Run a job after `fault` has run in its supervisor, and see that no process is left."""
    mark = secrets.token_hex(8)

    def run(fault, code, timeout):
        modules = "import time; from pytest_eyeful.sandbox.linux.supervisor import *"
        start = native._START.removesuffix("main()")
        monkeypatch.setattr(native, "_START", f"{start}{modules}\n{fault}\nmain()  # {mark}")
        monkeypatch.setattr(native, "_PATIENCE_SECONDS", 2)
        argv = (str(Path(sys.executable).resolve()), "-I", "-S", "-c", code, mark)
        with scratch_space() as scratch:
            policy = Policy((Path(sys.base_prefix),))
            return native.Native().run(Job(argv, scratch, scratch, policy=policy, timeout=timeout))

    yield run
    assert eventually(lambda: not processes_with(mark))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "timeout", "step"),
    [
        ("time.sleep(600)", 600, "start"),
        ("socket.socket.sendmsg = lambda *_: open(os.devnull)", 600, "start"),
        (f"landlock.confine = {HANG}", 0.1, "start"),
        (f"broker.Broker.answer = {HANG}", 0.1, "end"),
        (f"process_tree.kill_all = {HANG}", 1, "end"),
    ],
)
def test_a_hang_is_the_sandboxs_error_and_leaves_nothing_running(run, fault, timeout, step):
    with pytest.raises(EyefulError, match=f"did not {step} its job within 2 s"):
        run(fault, DAEMON, timeout)


def test_no_python_code_runs_before_the_listener_is_handed_over(run):
    """Any function that is written in Python may import a module in some release."""
    fault = """
def spy(frame, event, called):
    if event == "return" and frame.f_locals.get("name") == "seccomp" and called is not None:
        spy.is_filtered = True
    elif event == "c_call" and called.__name__ == "sendmsg":
        sys.setprofile(None)
    elif event == "call" and spy.is_filtered:
        raise RuntimeError(frame.f_code.co_name + " was called")
spy.is_filtered = False
sys.setprofile(spy)
"""
    assert run(fault, "print('ran')", 60).stdout == "ran\n"
