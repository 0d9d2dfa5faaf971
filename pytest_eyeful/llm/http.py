"""What every caller over HTTP needs."""

import email.utils
import functools
import time

import httpx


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


def quota_is_spent(status: int, body: str) -> bool:
    signs = ("insufficient_quota", "credit balance", "per day", "per-day", "perday", "daily")
    return status == 402 or (status in (400, 429) and any(s in body.lower() for s in signs))
