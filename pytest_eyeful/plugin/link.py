"""The channel between an xdist worker and the controller.

The worker sends the plan once it has collected. After that it asks whether a gate still needs a
review, and which stored records it must score again. xdist's own messages go one way only, and
remote workers share no files. A second channel carries news for the progress line, if there is one.
"""

import contextlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

_KEY, _NEWS = "eyeful_channel", "eyeful_news"
Reply = Callable[[Any], None]


def open_to(node: Any) -> None:
    node.workerinput[_KEY] = node.gateway.newchannel()


def listen_to(node: Any, hear: Callable[[Any], None]) -> None:
    node.workerinput[_NEWS] = node.gateway.newchannel()
    node.workerinput[_NEWS].setcallback(hear)


def send_news(config: Any, news: object) -> None:
    if channel := config.workerinput.get(_NEWS):
        with contextlib.suppress(OSError):  # the controller has stopped
            channel.send(news)


def receive_plan(node: Any) -> str | None:
    """None where the worker collected no item of ours."""
    channel = node.workerinput[_KEY]
    with contextlib.suppress(channel.TimeoutError, EOFError):
        return str(channel.receive(timeout=0))
    return None


def serve(node: Any, by_topic: Mapping[str, Callable[[bytes, Reply], None]]) -> None:
    channel = node.workerinput[_KEY]

    def reply(answer: object) -> None:
        with contextlib.suppress(OSError):  # the worker has died
            channel.send(answer)

    channel.setcallback(lambda sent: by_topic[sent[0]](sent[1], reply))


def send_plan(config: "pytest.Config", plan: str) -> None:
    _channel_of(config).send(plan)


def ask(config: "pytest.Config", topic: str, question: object) -> Any:
    """Waits for the answer. It is None if the controller has stopped."""
    import msgspec

    channel = _channel_of(config)
    try:
        channel.send((topic, msgspec.json.encode(question)))
        return channel.receive()
    except (EOFError, OSError):
        return None


def _channel_of(config: Any) -> Any:
    return config.workerinput[_KEY]
