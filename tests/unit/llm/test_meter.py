import pytest

from pytest_eyeful.errors import Halt
from pytest_eyeful.llm.apis.chat import usage_of
from pytest_eyeful.llm.apis.messages import Messages
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.llm.meter import Meter, read_prices
from pytest_eyeful.model import Spend, Usage

PROXY = "http://127.0.0.1:1/v1"
SONNET = "claude-sonnet-4-5"


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (  # xAI, and Gemini's Chat Completions
            {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 21100},
            Usage("m", input_tokens=1000, output_tokens=20100),
        ),
        (
            {
                "input_tokens": 1000,
                "output_tokens": 100,
                "total_tokens": 1100,
                "input_tokens_details": {"cached_tokens": 200, "cache_write_tokens": 300},
                "output_tokens_details": {"reasoning_tokens": 90},
            },
            Usage("m", 1, 500, cached_tokens=200, cache_write_tokens=300, output_tokens=100),
        ),
        ({"total_tokens": 8}, Usage("m", input_tokens=8)),  # embeddings
        ({"prompt_tokens": 8, "total_tokens": float("nan")}, Usage("m", input_tokens=8)),
        ({}, Usage("m", metered=False)),
    ],
)
def test_every_billed_token_is_counted_once(counts, expected):
    assert usage_of("m", counts) == expected


def test_anthropics_iterations_are_counted_for_their_own_models():
    def step(kind, tokens, **more):
        return {"type": kind, "input_tokens": tokens, **more}

    def billed(*steps):
        usage = Messages().usage("m", {"input_tokens": 1, "iterations": list(steps)})
        return {each.model: (each.calls, each.input_tokens) for each in usage}

    advice = step("advisor_message", 300, model="big")
    assert billed(step("compaction", 20), advice, step("message", 1)) == {
        "m": (1, 21),
        "big": (1, 300),
    }
    fallback = step("fallback_message", 1, model="other")
    assert billed(step("message", 20), fallback) == {"m": (1, 20), "other": (1, 1)}


def test_each_call_gets_its_list_price_unless_the_user_gives_one(context):
    # Two of these together would be past the length at which this model costs more.
    call = context.meter.charge(Usage(SONNET, input_tokens=150_000, output_tokens=1000), PROXY)
    spend = Spend(usage=(call, call))
    assert context.meter.priced(spend).usage[0].usd == pytest.approx(2 * (0.45 + 0.015))
    own = Meter(context.cache, prices=read_prices([f"{SONNET} 1 10"]))
    assert own.priced(spend).usage[0].usd == pytest.approx(2 * (0.15 + 0.01))
    assert context.meter.charge(Usage("my-own", input_tokens=1), PROXY).usd is None


def test_an_hour_in_the_cache_costs_more(context):
    counts = {"cache_creation_input_tokens": 3000}
    [usage] = Messages().usage(
        SONNET, counts | {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}
    )
    assert context.meter.charge(usage, PROXY).usd == pytest.approx((2000 * 3.75 + 1000 * 6) / 1e6)


@pytest.mark.parametrize(("sent", "tier"), [(3000, 1), (300_000, 2)])
def test_twelve_hours_in_openais_cache_cost_double(context, sent, tier):
    details = {"cache_write_tokens": sent, "cache_write_tokens_details": {"ttl_12h_tokens": 1000}}
    usage = usage_of("gpt-6.1-sol", {"input_tokens": sent, "input_tokens_details": details})
    assert context.meter.charge(usage, PROXY).usd == pytest.approx((sent + 1000) * 2.5e-6 * tier)


@pytest.mark.parametrize(
    ("model", "address", "usd"),
    [
        ("google/gemini-3.5-flash", "https://aiplatform.googleapis.com/v1/projects/p", 1.5),
        ("openai/gpt-5:nitro", "https://openrouter.ai/api/v1", 1.25),
        ("deepseek-r1:8b", PROXY, None),
        ("deepseek-r1", "http://localhost:11434/v1", None),
    ],
)
def test_a_name_is_priced_as_its_address_means_it(context, model, address, usd):
    assert context.meter.listed(Usage(model, input_tokens=1_000_000), address).usd == usd


def test_a_budget_goes_by_list_prices(context):
    meter = Meter(context.cache, "run", budget=0.5)
    endpoint = ResolvedEndpoint(SONNET, PROXY)
    for _ in range(2):
        with meter.admitting(endpoint, SONNET, {}):
            meter.charge(Usage(SONNET, output_tokens=20_000), PROXY)
    with pytest.raises(Halt, match=r"is spent \(\$0.6\)"), meter.admitting(endpoint, SONNET, {}):
        pass
