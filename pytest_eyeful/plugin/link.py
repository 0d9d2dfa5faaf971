"""The channel between an xdist worker and the controller.

The worker sends the plan once it has collected. After that it asks before each review that a gate
could make needless. xdist's own messages go one way only, and remote workers share no files.
"""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

_KEY = "eyeful_channel"


def open_to(node: Any) -> None:
    node.workerinput[_KEY] = node.gateway.newchannel()


def receive_plan(node: Any) -> str | None:
    """None where the worker collected no item of ours."""
    channel = node.workerinput[_KEY]
    with contextlib.suppress(channel.TimeoutError, EOFError):
        return str(channel.receive(timeout=0))
    return None


def serve(node: Any, on_question: Callable[[str, Callable[[bool], None]], None]) -> None:
    channel = node.workerinput[_KEY]

    def answer(needed: bool) -> None:
        with contextlib.suppress(OSError):  # the worker has died
            channel.send(needed)

    channel.setcallback(lambda trial: on_question(trial, answer))


def send_plan(config: "pytest.Config", plan: str) -> None:
    _channel_of(config).send(plan)


def ask(config: "pytest.Config", trial: str) -> bool:
    """Whether to make a review. This waits while the worker is too far ahead of a look."""
    channel = _channel_of(config)
    try:
        channel.send(trial)
        return bool(channel.receive())
    except (EOFError, OSError):  # the controller has stopped
        return False


def _channel_of(config: Any) -> Any:
    return config.workerinput[_KEY]
