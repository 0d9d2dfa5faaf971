"""Tokens, prices and the budget."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Halt
from pytest_eyeful.llm.list_prices import list_price
from pytest_eyeful.model import Spend, Usage, total_usage
from pytest_eyeful.store.cache import Cache

_CHARACTERS_IN_A_TOKEN = 4


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float
    cache_write: float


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
    """At the user's price for its model. Without one, it keeps the list price that it was given."""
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


def estimated_usage(model: str, request: str, *, output_tokens: int) -> Usage:
    """Of a call that ended before the provider gave its counts."""
    sent = len(request) // _CHARACTERS_IN_A_TOKEN
    return Usage(model, input_tokens=sent, output_tokens=output_tokens, estimated=1)


@dataclass(frozen=True)
class Meter:
    """Prices calls, and keeps one run's spend where all its workers see it."""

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

    def priced(self, spend: Spend) -> Spend:
        """With one total for each model, at the user's prices of today."""
        by_model: dict[str, list[Usage]] = {}
        for call in spend.usage:
            by_model.setdefault(call.model, []).append(call)
        totals = (priced(total_usage(by_model[model]), self.prices) for model in sorted(by_model))
        return Spend(spend.seconds, tuple(totals))

    def admit(self, model: str, base_url: str) -> None:
        """Raise unless the budget allows another call."""
        if self.budget is None:
            return
        if model not in self.prices and list_price(Usage(model), base_url) is None:
            raise Halt(
                f"--eyeful-budget needs the price of {model}. "
                f"Add a line like '{model} 3 15' to the eyeful_prices setting."
            )
        spent = self._spent()
        if math.isinf(spent):
            raise Halt(
                "The endpoint reports no token counts, or used a model of unknown price, "
                "so --eyeful-budget cannot hold."
            )
        if spent >= self.budget:
            raise Halt(
                f"The budget of ${self.budget:g} is spent (${spent:.4g}). "
                "Run again to resume: finished reviews are cached."
            )

    def charge(self, call: Usage, base_url: str) -> Usage:
        """Add `call` to the run's spend. Returns it with its list price, to be stored."""
        if call.metered and call.model not in self.prices:
            call = replace(call, usd=list_price(call, base_url))
        self.on_charge(usd := priced(call, self.prices).usd)
        if self.budget is not None:
            with self.cache.lock("spend", self.run_id):
                total = math.inf if usd is None else self._spent() + usd
                self.cache.put("spend", self.run_id, repr(total))  # JSON has no infinity
        return call

    def _spent(self) -> float:
        return float(self.cache.get("spend", self.run_id, str) or 0)
