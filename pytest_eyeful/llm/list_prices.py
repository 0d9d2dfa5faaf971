"""Providers' published prices, from the copy that ships in genai-prices. Nothing is downloaded."""

import contextlib

from pytest_eyeful.model import Usage


def list_price(call: Usage, base_url: str) -> float | None:
    """Of one call, since a long prompt may cost more by the token.

    At an address that the library does not know, such as a proxy's, it is the maker's price.
    """
    import genai_prices  # it is slow to load

    tokens = genai_prices.Usage(
        input_tokens=call.input_tokens + call.cached_tokens + call.cache_write_tokens,
        cache_read_tokens=call.cached_tokens,
        cache_write_tokens=call.cache_write_tokens,
        cache_write_1h_tokens=call.hour_write_tokens,
        output_tokens=call.output_tokens,
    )
    for address in (base_url, None):
        with contextlib.suppress(LookupError):
            price = genai_prices.calc_price(tokens, call.model, provider_api_url=address)
            return float(price.total_price)
    return None
