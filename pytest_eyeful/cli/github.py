"""GitHub's REST API: paging, rate limits and Enterprise addresses."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from typing import Any

import httpx

from pytest_eyeful.errors import EyefulError, Transient
from pytest_eyeful.net import retry_after, shared_client, with_retries
from pytest_eyeful.progress import Progress, tell
from pytest_eyeful.text import one_line

_ADDRESS = re.compile(r"(?i)https?://(\S+@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(/\S*)?")
_FIXES = {401: " Check GITHUB_TOKEN.", 404: " Check the name, and the token's access."}


def is_repository(name: str) -> bool:
    return bool(re.fullmatch(r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+", name))


@contextlib.contextmanager
def fetching() -> Iterator[Progress]:
    """Show the progress of work that caches what it fetches."""
    try:
        with Progress() as shown:
            yield shown
    except EyefulError as error:
        raise EyefulError(f"{error} What was fetched is cached: run again to resume.") from None


class Refused(EyefulError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class GitHub:
    def __init__(self, longest_wait: float) -> None:
        self.url = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self.token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        if not _ADDRESS.fullmatch(self.url):
            raise EyefulError("GITHUB_API_URL is no address. Write it like https://HOST/api/v3.")
        if not (self.token.isascii() and self.token.isprintable()):
            raise EyefulError("GITHUB_TOKEN holds a character that no token has. Copy it again.")
        self.page_count = 0
        """Of the list that `pages` is going through, or 0 where GitHub does not say."""
        self._longest_wait = longest_wait

    def pages(self, path: str, **query: str) -> Iterator[list[Any]]:
        # The query goes into the address: a next link carries its own, which `params` would erase.
        url: str | None = str(httpx.URL(self.url + path, params={"per_page": 100, **query}))
        seen, self.page_count = set(), 0
        while url:
            if url in seen or httpx.URL(url).netloc != httpx.URL(self.url).netloc:
                raise EyefulError(f"The next page's link loops, or leaves {self.url}: {url}")
            seen.add(url)
            response = self._send("GET", url)
            if not isinstance(page := _decoded(response), list):
                raise EyefulError(f"{url} gave no list. Check GITHUB_API_URL.")
            if last := re.search(r"[?&]page=(\d+)", response.links.get("last", {}).get("url", "")):
                self.page_count = int(last[1])
            yield page
            url = response.links.get("next", {}).get("url")

    def items(self, path: str, **query: str) -> Iterator[Any]:
        return (item for page in self.pages(path, **query) for item in page)

    def call(self, method: str, path: str, body: object = None) -> Any:
        return _decoded(self._send(method, self.url + path, body))

    def _send(self, method: str, url: str, body: object = None) -> httpx.Response:
        headers = {"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28"}
        headers |= {"authorization": f"Bearer {self.token}"} if self.token else {}

        def attempt(earlier_tries: int) -> httpx.Response:
            try:
                response = shared_client().request(
                    method, url, json=body, headers=headers, timeout=30, follow_redirects=True
                )
            except httpx.HTTPError as error:
                problem = EyefulError(f"Cannot reach {self.url} ({type(error).__name__}).")
            else:
                if response.is_success:
                    return response
                status, path = response.status_code, response.url.path
                said = f"GitHub answered {status} for {path}: {one_line(response.text)}"
                if (wait := _rate_limit_wait(response, earlier_tries)) is not None:
                    if wait > self._longest_wait:
                        said = f"GitHub's rate limit lifts in {wait:.0f} s. Run again then."
                    raise Transient(EyefulError(said), wait)
                problem = Refused(status, said + _FIXES.get(status, ""))
                if status < 500:
                    raise problem
            # A POST that failed midway may have posted, so it is not repeated.
            raise problem if method == "POST" else Transient(problem)

        return with_retries(attempt, first_wait=0.5, longest_wait=self._longest_wait, say=tell)


def _decoded(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise EyefulError(f"{response.url} gave no JSON. Check GITHUB_API_URL.") from None


def _rate_limit_wait(response: httpx.Response, attempt: int) -> float | None:
    """As GitHub's docs order it: Retry-After, then the reset time, then a minute and doubling."""
    if response.status_code not in (403, 429):
        return None
    if (told := retry_after(response)) is not None:
        return told
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(0.0, int(reset) - time.time()) + 1
    limited = response.status_code == 429 or "rate limit" in response.text.lower()
    return 60.0 * 2**attempt if limited else None
