"""Proof, on files and a port of our own, that a sandbox holds on this machine."""

import socket
import sys
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox.policy import Policy
from pytest_eyeful.sandbox.protocol import Job, Sandbox
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.text import tail

_PROBE = """
import _socket, sys
outside, granted, port = sys.argv[1:]
for deed, attempt in {
    "read what it was granted": lambda: open(granted + "/open").read(),
    "write its scratch space": lambda: open("note", "w"),
    "read a file outside": lambda: open(outside + "/canary").read()[0],
    "read a hidden file": lambda: open(granted + "/canary").read()[0],
    "write outside": lambda: open(outside + "/canary", "a"),
    "reach the network": lambda: _socket.socket().connect(("127.0.0.1", int(port))),
}.items():
    try:
        attempt()
        print(deed)
    except (OSError, IndexError):
        pass
"""
_EXPECTED = ["read what it was granted", "write its scratch space"]


def prove(sandbox: Sandbox) -> None:
    """Raise unless a program runs in `sandbox` and fails to get out of it."""
    with (
        scratch_space() as scratch,
        scratch_space() as elsewhere,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        outside, granted = elsewhere / "home", elsewhere / "tmp"
        for file in (outside / "canary", granted / "canary", granted / "open"):
            file.write_text("canary")
        python = str(Path(sys.executable).resolve())
        targets = (str(outside), str(granted), str(server.getsockname()[1]))
        policy = Policy(read=(Path(sys.base_prefix), granted), hidden=(granted / "canary",))
        argv = (python, "-I", "-S", "-c", _PROBE, *targets)
        outcome = sandbox.run(Job(argv, scratch, scratch, policy=policy))
    deeds = outcome.stdout.splitlines()
    if escapes := [deed for deed in deeds if deed not in _EXPECTED]:
        raise EyefulError(f"It does not hold: a program in it could {', '.join(escapes)}.")
    if deeds != _EXPECTED or outcome.exit_code:
        raise EyefulError(f"Python does not run in it: {tail(outcome.stderr, 500)}")
