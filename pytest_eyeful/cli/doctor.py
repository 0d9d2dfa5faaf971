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
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.repo.git import git
from pytest_eyeful.sandbox import canary, choice
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store.cache import Cache


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Where a model is named, this makes one call of a few tokens to it."


def run(arguments: Namespace) -> int:
    has_git = _check("git", lambda: git(Path(), "--version"))
    sandboxes = [_check(kind, partial(_sandbox, kind), fix) for kind, fix in choice.FIXES.items()]
    named = endpoints.Endpoints()
    has_model = _check("model", lambda: _model(named.reviewers))
    has_judge = _check("judge", lambda: _judge(named, has_model))
    if any(sandboxes) and not all(sandboxes):
        say("One sandbox is enough.")
    return 0 if has_git and any(sandboxes) and has_model and has_judge else 1


def _check(name: str, probe: Callable[[], str], fix: str = "") -> bool:
    try:
        works, said = True, probe()
    except EyefulError as error:
        works, said = False, f"{error} {fix}"
    start = f"{name:<7}{'ok' if works else 'FAILS':<6}"
    say(
        textwrap.fill(
            said,
            80,
            initial_indent=start,
            subsequent_indent=" " * len(start),
            break_on_hyphens=False,
            break_long_words=False,
        )
    )
    return works


def _sandbox(kind: str) -> str:
    canary.prove(choice.back_end(kind))
    return "It passed the canary check."


def _judge(named: endpoints.Endpoints, has_model: bool) -> str:
    if not (endpoint := named.judge):
        return "It is the reviewers' model= if they have one, and otherwise lexical."
    if endpoint == named.reviewers and not has_model:
        raise EyefulError("It is the same model.")
    said = "It is the same model." if endpoint == named.reviewers else _model(endpoint)
    return f"{said} To learn whether it judges well, run `pytest-eyeful calibrate`."


def _model(endpoint: endpoints.ResolvedEndpoint | None) -> str:
    if not endpoint:
        return "None is named. To use one, set EYEFUL_MODEL, EYEFUL_BASE_URL and EYEFUL_API_KEY."
    question = [{"role": "user", "content": "Say yes."}]
    request = {"model": endpoint.model, "messages": question, "max_tokens": 16}
    with scratch_space() as scratch, track_usage(Meter(Cache(scratch / "cache"))):
        _, spend, _ = Client(endpoint, timeout=30).post("chat/completions", request)
    counted = "" if spend.usage[0].metered else ", but gives no token counts"
    return f"{endpoint.model} at {endpoint.host} answered in {spend.seconds:.1f} s{counted}."
