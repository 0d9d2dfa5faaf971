"""Picks a back end, and trusts it only once it has passed the canary check."""

import sys

from pytest_eyeful.errors import EyefulError, Halt
from pytest_eyeful.sandbox.canary import prove
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.sandbox.none import Unconfined
from pytest_eyeful.sandbox.protocol import Sandbox
from pytest_eyeful.sandbox.seatbelt import Seatbelt

FIXES = {
    "native": "It needs Linux 5.13 or later with Landlock enabled, or macOS.",
    "docker": "It needs Linux and a running engine on this machine: start one, or set DOCKER_HOST.",
}


def back_end(kind: str) -> Sandbox:
    if kind == "none":
        return Unconfined()
    if kind == "docker":
        from pytest_eyeful.sandbox.docker import Docker

        return Docker()
    return Seatbelt() if sys.platform == "darwin" else Native()


def choose(kind: str) -> Sandbox:
    """The sandbox of `kind`. "auto" is the first that holds, and is never "none"."""
    if kind == "none":
        return back_end(kind)
    problems = []
    for candidate in list(FIXES) if kind == "auto" else [kind]:
        try:
            sandbox = back_end(candidate)
            prove(sandbox)
        except Halt:
            raise
        except EyefulError as error:
            problems.append(f"{candidate}: {error} {FIXES[candidate]}")
        else:
            return sandbox
    advice = "To review with the answers in reach, pass --eyeful-sandbox none."
    raise Halt("\n".join(["No sandbox passed the canary check.", *problems, advice]))
