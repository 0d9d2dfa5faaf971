"""GitHub's REST API: paging, rate limits and Enterprise addresses."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from pytest_eyeful.errors import EyefulError, Transient
from pytest_eyeful.net import retry_after, shared_client, with_retries
from pytest_eyeful.progress import tell
from pytest_eyeful.text import one_line


class Refused(EyefulError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class GitHub:
    def __init__(self, longest_wait: float) -> None:
        self.url = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self.token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        self.page_count = 0
        """Of the list that `pages` is going through, or 0 where GitHub does not say."""
        self._longest_wait = longest_wait

    def pages(self, path: str, query: Mapping[str, str] | None = None) -> Iterator[list[Any]]:
        # The query goes into the address: a next link carries its own, which `params` would erase.
        url: str | None = str(httpx.URL(self.url + path, params={"per_page": 100, **(query or {})}))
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
                problem = _refusal(response)
                if response.status_code < 500:
                    raise self._rate_limit(response, problem, earlier_tries) or problem
            # A POST that failed midway may have posted, so it is not repeated.
            raise problem if method == "POST" else Transient(problem)

        return with_retries(attempt, first_wait=0.5, longest_wait=self._longest_wait, say=tell)

    def _rate_limit(
        self, response: httpx.Response, problem: EyefulError, earlier_tries: int
    ) -> Transient | None:
        if (wait := _rate_limit_wait(response, earlier_tries)) is None:
            return None
        if wait > self._longest_wait:
            problem = EyefulError(f"GitHub's rate limit lifts in {wait:.0f} s. Run again then.")
        return Transient(problem, wait)


def _decoded(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise EyefulError(f"{response.url} gave no JSON. Check GITHUB_API_URL.") from None


def _refusal(response: httpx.Response) -> EyefulError:
    said = f"GitHub answered {response.status_code} for {response.url.path}: "
    said += one_line(response.text)
    if _rate_limit_wait(response, 0) is not None:
        return EyefulError(said)
    fixes = {401: " Check GITHUB_TOKEN.", 404: " Check the name, and the token's access."}
    return Refused(response.status_code, said + fixes.get(response.status_code, ""))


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
