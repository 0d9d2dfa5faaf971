"""Tokens, prices and the budget."""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Halt
from pytest_eyeful.llm.apis.protocol import Api, Json, by_model, count, part
from pytest_eyeful.llm.budget import Budget
from pytest_eyeful.llm.endpoint import ANY_MODEL, ResolvedEndpoint
from pytest_eyeful.llm.list_prices import list_price
from pytest_eyeful.model import Review, Spend, Usage
from pytest_eyeful.store.cache import Cache

_CHARACTERS_IN_A_TOKEN = 4
_ADDED_INPUT = 2000
"""Tokens that a provider may add to a request, such as its instructions on tools."""
_LONG_ANSWER = 32_000
"""The tokens that are allowed for where a request sets no limit."""
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float
    cache_write: float


_DEAR = {ANY_MODEL: Price(30, 180, 30, 30)}
"""What is allowed for where a router may choose any model."""


def read_prices(lines: Iterable[str]) -> dict[str, Price]:
    prices = {}
    for line in lines:
        try:
            model, *words = line.split()
            rates = [float(word) for word in words]
            if len(rates) < 2 or not all(0 <= rate < math.inf for rate in rates):
                raise ValueError
            prices[model] = Price(*rates, *[rates[0]] * (4 - len(rates)))
        except (ValueError, TypeError):
            raise EyefulError(
                f"eyeful_prices: cannot read {line!r}. Write MODEL INPUT OUTPUT [CACHED "
                "[CACHE_WRITE]] in dollars a million tokens, such as 'my-model 3 15 0.3'."
            ) from None
    return prices


def priced(usage: Usage, prices: Mapping[str, Price]) -> Usage:
    """Apply the user's price for its model. Without one, keep the list price that it was given."""
    price = prices.get(usage.model)
    if price is None or not usage.metered:
        return usage
    millionths = (
        usage.input_tokens * price.input
        + usage.cached_tokens * price.cached
        + usage.cache_write_tokens * price.cache_write
        + usage.output_tokens * price.output
    )
    return replace(usage, usd=millionths / 1e6)


def totalled(usage: Iterable[Usage], prices: Mapping[str, Price]) -> tuple[Usage, ...]:
    """Total the usage of each model, at the user's prices of today."""
    return tuple(priced(each, prices) for each in by_model(sorted(usage, key=lambda u: u.model)))


def repriced(review: Review, prices: Mapping[str, Price]) -> Review:
    spend = replace(review.spend, usage=totalled(review.spend.usage, prices))
    return replace(review, spend=spend, replayed=totalled(review.replayed, prices))


def estimated_usage(model: str, request: str, *, output_tokens: int) -> Usage:
    """Estimate the usage of a call that ended before the provider gave its counts."""
    sent = len(request) // _CHARACTERS_IN_A_TOKEN
    return Usage(model, input_tokens=sent, output_tokens=output_tokens, estimated=1)


def _largest_usage(model: str, request: Json) -> Usage:
    options = request | part(request, "generationConfig") | part(request, "generation_config")
    answers = count(options, "n", "candidateCount", "candidate_count") or 1
    return Usage(
        model,
        input_tokens=len(json.dumps(request)) // 2 + _ADDED_INPUT,  # Dense text takes more tokens.
        output_tokens=answers * (count(options, *_LIMITS) or _LONG_ANSWER),
    )


def require_metered(hosts: Iterable[str], prices: Mapping[str, Price], limit: str) -> None:
    """Refuse a limit that calls could go round. What goes to a granted host is encrypted."""
    for host in hosts:
        if host not in prices or any(prices[host]):
            raise Halt(
                f"{limit} cannot hold, since calls to {host} in hosts= are not metered. Call the "
                "model through the gateway, or drop the limit. If that host costs nothing, add "
                f"the line '{host} 0 0' to the eyeful_prices setting."
            )


@dataclass(frozen=True)
class Meter:
    """Prices calls, and holds them to the run's budget."""

    cache: Cache
    run_id: str = ""
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    concurrency: int = 4
    """The most calls that our own client makes at once, in all processes that share the cache."""
    on_charge: Callable[[float | None], None] = field(default=lambda usd: None, compare=False)
    """Gets the dollars of each call as it is paid for, or None where they are unknown."""
    refused_settings: dict[tuple[str, str], set[str]] = field(default_factory=dict, compare=False)
    """What each address and model has refused our own client, so that it is not asked again."""
    apis: dict[tuple[str, str], Api] = field(default_factory=dict, compare=False)
    """The API through which each address and model has answered our own client."""

    def priced(self, spend: Spend) -> Spend:
        return Spend(spend.seconds, totalled(spend.usage, self.prices))

    def admitting(
        self,
        endpoint: ResolvedEndpoint,
        model: str,
        request: Json,
        wait: Callable[[float], None] = time.sleep,
    ) -> contextlib.AbstractContextManager[None]:
        """Hold a call back until the budget allows it. It must be charged before this ends."""
        if self.budget is None:
            return contextlib.nullcontext()
        if endpoint.is_subscription:
            raise Halt("--eyeful-budget cannot hold, since a subscription's calls have no price.")
        behind = endpoint.behind(model) or [model]
        names = {endpoint.billed_as(model, self.prices, each) for each in behind}
        most = max(self._most(_largest_usage(name, request), endpoint.base_url) for name in names)
        return Budget(self.cache, self.run_id, self.budget).setting_aside(most, wait)

    def listed(self, call: Usage, base_url: str) -> Usage:
        """Return `call` with its list price, to be stored."""
        needs_price = call.metered and call.model not in self.prices
        return replace(call, usd=list_price(call, base_url)) if needs_price else call

    def charge(self, call: Usage, base_url: str) -> Usage:
        """Add `call` to the run's spend, and return it as `listed` does."""
        call = self.listed(call, base_url)
        self.on_charge(usd := priced(call, self.prices).usd)
        if self.budget is not None:
            Budget(self.cache, self.run_id, self.budget).add(call.model, usd)
        return call

    def _most(self, call: Usage, base_url: str) -> float:
        usd = priced(call, {**_DEAR, **self.prices}).usd
        if usd is None and (usd := list_price(call, base_url)) is None:
            raise Halt(
                f"--eyeful-budget needs the price of {call.model}. "
                f"Add a line like '{call.model} 3 15' to the eyeful_prices setting."
            )
        return usd
