"""The cached reviews under one key.

The latest is `reviews/KEY`, and names the list of what it read. When that list no longer holds,
the review moves to `earlier-reviews/KEY/`, so that going back to an earlier prompt costs nothing.
Attempts whose output has not been read as findings wait in `unread-reviews/KEY`, for a parser that
can read them.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from pytest_eyeful.model import Review
from pytest_eyeful.review.inputs import Inputs
from pytest_eyeful.review.reviewer import Request, Reviewer
from pytest_eyeful.sandbox.protocol import Sandbox
from pytest_eyeful.store.files import digest

_UNREAD = "unread-reviews"


def _limits(sandbox: Sandbox) -> tuple[int, int, int]:
    return sandbox.memory_mb, sandbox.processes, sandbox.output_mb


class _CachedReview(Review, frozen=True):
    inputs: str = ""
    """A key in the cache's `inputs`. Entries of release 0.1.0 have none."""
    limits: tuple[int, int, int] = _limits(Sandbox())
    """The limits of the sandbox that it ran in."""

    @property
    def review(self) -> Review:
        return Review(*(getattr(self, name) for name in Review.__struct_fields__))


class StoredReviews:
    def __init__(self, reviewer: Reviewer, request: Request, key: str) -> None:
        self._reviewer, self._request, self._key = reviewer, request, key
        self._cache, self._earlier = request.context.cache, f"earlier-reviews/{key}"

    def get(self) -> tuple[Review, Inputs] | None:
        """Return the review whose inputs are as they are now."""
        latest = self._cache.get("reviews", self._key, _CachedReview)
        latest = latest if latest and self._stands(latest) else None
        if latest and not latest.inputs:
            assumed = self._reviewer.assumed_inputs(latest.review, self._request)
            self.put(latest.review, assumed)
            return latest.review, assumed
        if latest and (inputs := self._if_current(latest.inputs)):
            return latest.review, inputs
        for name, inputs in self._current_earlier_ones():
            entry = self._cache.get(self._earlier, name, _CachedReview)
            if entry and self._stands(entry):
                return entry.review, inputs
        return None

    def put(self, review: Review, inputs: Inputs) -> None:
        """Store `review` in place of any that `get` would have given."""
        latest = self._cache.get("reviews", self._key, _CachedReview)
        if latest and latest.inputs and not self._if_current(latest.inputs):
            self._cache.put(self._earlier, latest.inputs, latest)
        self._cache.put("reviews", self._key, self._entry(review, inputs))
        for replaced, _ in self._current_earlier_ones():
            self._cache.remove(self._earlier, replaced)

    def unread(self) -> Iterator[Review]:
        """Yield the unread attempts whose inputs still hold, oldest first."""
        for entry in self._cache.get(_UNREAD, self._key, list[_CachedReview]) or ():
            if self._if_current(entry.inputs) and self._stands(entry):
                yield entry.review

    def put_unread(self, attempts: Sequence[tuple[Review, Inputs]]) -> None:
        entries = [self._entry(review, inputs) for review, inputs in attempts]
        self._cache.put(_UNREAD, self._key, entries)

    def drop_unread(self) -> None:
        self._cache.remove(_UNREAD, self._key)

    def _entry(self, review: Review, inputs: Inputs) -> _CachedReview:
        self._cache.remember("inputs", name := digest(inputs), Inputs, lambda: inputs)
        return _CachedReview(
            **asdict(review), inputs=name, limits=_limits(self._request.context.sandbox)
        )

    def _stands(self, entry: _CachedReview) -> bool:
        """Tell whether the reviewer could have ended so with today's model, limits and attempts."""
        if not self._reviewer.was_answered_as_meant(entry, self._request.context):
            return False
        if entry.forbidden_reads:
            return True
        if not entry.failure:
            return entry.crashes < self._reviewer.attempts
        # A program that meets a limit may just crash, so any failure may be due to one.
        limits = zip(_limits(self._request.context.sandbox), entry.limits, strict=True)
        is_raised = any(now > then for now, then in limits)
        return not is_raised and entry.attempts >= self._reviewer.attempts

    def _current_earlier_ones(self) -> Iterator[tuple[str, Inputs]]:
        for name in self._cache.keys(self._earlier):
            if inputs := self._if_current(name):
                yield name, inputs

    def _if_current(self, name: str) -> Inputs | None:
        inputs = self._cache.get("inputs", name, Inputs)
        return inputs if inputs and self._reviewer.inputs_hold(inputs, self._request) else None
