"""One HTTP client, and retries of requests that may work later."""

import atexit
import email.utils
import functools
import time
from collections.abc import Callable
from typing import TypeVar

import httpx

from pytest_eyeful.errors import EyefulError, Transient

T = TypeVar("T")

TRIES = 5


@functools.cache
def shared_client() -> httpx.Client:
    """Return the process's one client, since loading certificates is slow."""
    trusted = httpx.create_ssl_context()
    trusted.load_default_certs()  # a company's own authority is in the system's store
    try:
        client = httpx.Client(timeout=httpx.Timeout(600, connect=20), verify=trusted)
    except ValueError:
        raise EyefulError(
            "A proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. "
            "Start its address with http://, https:// or socks5://."
        ) from None
    atexit.register(client.close)
    return client


def retry_after(response: httpx.Response) -> float | None:
    """Return the seconds that the server asks us to wait."""
    if (milliseconds := response.headers.get("retry-after-ms", "")).isdecimal():
        return int(milliseconds) / 1000
    told = response.headers.get("retry-after", "")
    try:
        return max(0.0, float(told))
    except ValueError:
        moment = email.utils.parsedate_tz(told)
        return max(0.0, email.utils.mktime_tz(moment) - time.time()) if moment else None


def with_retries(
    request: Callable[[int], T],
    *,
    first_wait: float,
    longest_wait: float,
    say: Callable[[str], None] = lambda text: None,
) -> T:
    """Call `request` with the count of earlier tries, for as long as it raises `Transient`."""

    tries = 0
    while True:
        try:
            return request(tries)
        except Transient as failure:
            tries += 1
            seconds = failure.seconds(tries, TRIES, first_wait)
            if tries == TRIES or seconds > longest_wait:
                raise failure.error from None
            say(f"{failure.error} Trying again in {seconds:.0f} s.")
            time.sleep(seconds)
