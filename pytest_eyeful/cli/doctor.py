"""pytest-eyeful doctor"""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pytest_eyeful.cli.common import say
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm import endpoint as endpoints
from pytest_eyeful.llm.client import Client
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.tab import open_tab
from pytest_eyeful.sandbox import canary, choice
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.workbench.git import git


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Where a model is named, this makes one call of a few tokens to it."


def run(arguments: Namespace) -> int:
    has_git = _check("git", lambda: git(Path(), "--version"))
    sandboxes = [_check(kind, partial(_sandbox, kind), mend) for kind, mend in choice.MENDS.items()]
    models = [_check("model", lambda: _model(endpoints.for_reviewers())), _check("judge", _judge)]
    return 0 if has_git and any(sandboxes) and all(models) else 1


def _check(name: str, probe: Callable[[], str], mend: str = "") -> bool:
    try:
        works, said = True, probe()
    except EyefulError as error:
        works, said = False, f"{error} {mend}"
    start = f"{name:<7}{'ok' if works else 'FAILS':<6}"
    say(textwrap.fill(said, 80, initial_indent=start, subsequent_indent=" " * len(start)))
    return works


def _sandbox(kind: str) -> str:
    canary.prove(choice.back_end(kind))
    return "It passed the canary check."


def _judge() -> str:
    endpoint = endpoints.for_judge()
    if endpoint and endpoint != endpoints.for_reviewers():
        return _model(endpoint)
    return "It is the same model." if endpoint else "It is lexical, and needs no model."


def _model(endpoint: endpoints.Endpoint | None) -> str:
    if not endpoint:
        return "None is named. To use one, set EYEFUL_MODEL, EYEFUL_BASE_URL and EYEFUL_API_KEY."
    question = [{"role": "user", "content": "Say yes."}]
    request = {"model": endpoint.model, "messages": question, "max_tokens": 16}
    with scratch_space() as scratch, open_tab(Meter(Cache(scratch))):
        _, spend, _ = Client(endpoint, timeout=30).post("chat/completions", request)
    counted = "" if spend.usage[0].metered else ", but gives no token counts"
    return f"{endpoint.model} at {endpoint.host} answered in {spend.seconds:.1f} s{counted}."
