"""The budget under parallel calls. Every call of the scripted model costs a dollar."""

import contextlib
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from kit.servers import completion

from pytest_eyeful.errors import Halt
from pytest_eyeful.llm.budget import Budget
from pytest_eyeful.llm.client import Client
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.gateway import Gateway
from pytest_eyeful.llm.meter import Meter, read_prices
from pytest_eyeful.llm.session import GatewaySession
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.net import shared_client

REQUEST = {"model": "scripted", "max_tokens": 10}


def meter(context, budget, *prices):
    prices = read_prices(prices or ["scripted 0 100000"])
    return Meter(context.cache, "run", prices, budget, concurrency=8)


def at_once(meter, calls, timeout=10):
    def call(number):
        with contextlib.suppress(httpx.TimeoutException):
            shared_client().post(
                f"http://127.0.0.1:{gateway.port}/v1/chat/completions",
                headers={"x-api-key": gateway.session.token},
                json=REQUEST | {"messages": [number]},
                timeout=timeout,
            )

    with (
        Gateway(GatewaySession(Endpoints().reviewers, meter)) as gateway,
        ThreadPoolExecutor(calls) as pool,
    ):
        list(pool.map(call, range(calls)))
    return gateway.session


def test_parallel_calls_stop_at_the_budget(model, context):
    model.answer = lambda request: time.sleep(0.1) or completion("hi")
    assert "The budget of $3 is spent ($3)" in str(at_once(meter(context, 3), 12).trouble)
    assert len(model.requests) == 3


def test_our_own_parallel_calls_stop_at_the_budget(model, context):
    model.answer = lambda request: time.sleep(0.1) or completion("hi")
    client = Client(Endpoints().judge)
    with track_usage(meter(context, 2)), ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(client.post, "chat/completions", REQUEST) for _ in range(8)]
    assert sum(isinstance(call.exception(), Halt) for call in calls) == 6
    assert len(model.requests) == 2


def test_a_budget_that_suffices_holds_no_call_back(model, context):
    together = threading.Barrier(12, timeout=5)
    model.answer = lambda request: (together.wait(), completion("hi"))[1]
    session = at_once(meter(context, 12), 12)
    assert (len(session.usage), session.trouble, session.delay) == (12, None, None)


def test_a_call_that_is_given_up_while_it_waits_voids_the_attempt(model, context):
    with Budget(context.cache, "run", 1).setting_aside(1, time.sleep):
        session = at_once(meter(context, 1), 1, timeout=0.2)
    assert "waited their turn" in str(session.trouble.error)
    assert not model.requests


@pytest.mark.parametrize(
    ("aliases", "prices", "calls"),
    [
        ("scripted=*", ["scripted 0 1", "dear 0 100000"], 2),
        ("scripted=cheap,scripted=dear", ["cheap 0 1", "dear 0 100000"], 2),
        ("scripted=dear", ["dear 0 100000"], 2),
        ("scripted=dear", ["scripted 0 50000", "dear 0 100000"], 4),
        ("scripted=*", ["scripted 0 1"], 1),
    ],
)
def test_a_call_costs_what_the_answering_model_does(
    model, context, monkeypatch, aliases, prices, calls
):
    def call_until_stopped():
        for _ in range(9):
            Client(Endpoints().judge).post("chat/completions", REQUEST)

    monkeypatch.setenv("EYEFUL_ANSWERS_AS", aliases)
    model.answer = lambda request: completion("hi") | {"model": "dear"}
    with track_usage(meter(context, 2, *prices)), pytest.raises(Halt, match="budget"):
        call_until_stopped()
    assert len(model.requests) == calls


KILLED = """
import os, pathlib, sys
from pytest_eyeful.llm.budget import Budget
from pytest_eyeful.store.cache import Cache
with Budget(Cache(pathlib.Path(sys.argv[1])), "run", 3).setting_aside(50, print):
    os._exit(0)
"""


def test_a_killed_workers_call_is_counted_and_blocks_no_other(context):
    budget, waits = Budget(context.cache, "run", 3), iter(range(3))
    budget.add("scripted", 1)
    subprocess.run([sys.executable, "-c", KILLED, context.cache.root], check=True)
    with budget.setting_aside(1, lambda seconds: next(waits)):
        budget.add("scripted", 1)
    with pytest.raises(Halt, match=r"is spent \(\$3\)"), budget.setting_aside(1, time.sleep):
        pass
