"""One HTTP client, and retries of requests that may work later."""

import email.utils
import functools
import time
from collections.abc import Callable
from typing import TypeVar

import httpx
import tenacity

from pytest_eyeful.errors import EyefulError

T = TypeVar("T")

TRIES = 5


@functools.cache
def shared_client() -> httpx.Client:
    """One for the process, since loading certificates is slow."""
    return httpx.Client(timeout=httpx.Timeout(600, connect=20))


def retry_after(response: httpx.Response) -> float | None:
    """The seconds that the server asks us to wait."""
    told = response.headers.get("retry-after", "")
    try:
        return max(0.0, float(told))
    except ValueError:
        moment = email.utils.parsedate_tz(told)
        return max(0.0, email.utils.mktime_tz(moment) - time.time()) if moment else None


class Transient(Exception):
    """A failure that may pass. `error` is raised once no retry is left."""

    def __init__(
        self, error: EyefulError, wait: float | None = None, *, is_limit: bool = False
    ) -> None:
        self.error = error
        self.is_limit = is_limit
        """Whether it is a rate limit, which may last for a minute."""
        self.wait = wait
        """The seconds that the server asked for. None leaves the wait to `with_retries`."""


def with_retries(
    request: Callable[[int], T],
    *,
    first_wait: float,
    longest_wait: float,
    say: Callable[[str], None] = lambda text: None,
) -> T:
    """Call `request` with the count of earlier tries, for as long as it raises `Transient`."""

    def wait(state: tenacity.RetryCallState) -> float:
        failure = state.outcome and state.outcome.exception()
        assert isinstance(failure, Transient)
        usual = first_wait * 2.0 ** (state.attempt_number - 1)
        seconds = usual if failure.wait is None else failure.wait
        if state.attempt_number == TRIES or seconds > longest_wait:
            raise failure.error from None
        say(f"{failure.error} Trying again in {seconds:.0f} s.")
        return seconds

    retrying = tenacity.Retrying(retry=tenacity.retry_if_exception_type(Transient), wait=wait)
    return retrying(lambda: request(retrying.statistics["attempt_number"] - 1))
