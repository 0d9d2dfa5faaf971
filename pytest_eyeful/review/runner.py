"""Gets a review from the cache, or else makes it, with retries."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from pytest_eyeful.errors import Transient, Unreadable
from pytest_eyeful.model import Origin, Review, Spend
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.review.stored import StoredReviews
from pytest_eyeful.text import clip

_LONGEST_OUTPUT = 256_000
_FIRST_WAIT = 0.5


def cached_spend(reviewer: Reviewer, request: Request) -> Spend | None:
    """What the review cost. None unless `obtain` would now give it for nothing."""
    if (key := reviewer.cache_key(request)) is None:
        return Spend()
    cached = _cached(reviewer, request, StoredReviews(reviewer, request, key))
    return request.context.meter.priced(cached[0].spend) if cached else None


def obtain(
    reviewer: Reviewer, request: Request, on_void: Callable[[Review], None] = lambda review: None
) -> tuple[Review, Origin | None]:
    """A reviewer's own failure is a review. Any other failure is an exception.

    Before that is raised, `on_void` gets a review without findings, since it was paid for.
    """
    context = request.context
    if (key := reviewer.cache_key(request)) is None:
        return _made(reviewer, request, on_void)[1], None
    stored = StoredReviews(reviewer, request, key)
    with context.cache.lock("reviews", key):
        if cached := _cached(reviewer, request, stored):
            review, origin = cached
        else:
            (attempt, review), origin = _made(reviewer, request, on_void), "made"
            if _is_final(review) or (request.keeps_failure and not context.fresh):
                stored.put(replace(review, findings=attempt.review.findings), attempt.inputs)
    spend = context.meter.priced(review.spend)
    return replace(review, output=clip(review.output, _LONGEST_OUTPUT), spend=spend), origin


def _cached(
    reviewer: Reviewer, request: Request, stored: StoredReviews
) -> tuple[Review, Origin] | None:
    """Output is parsed anew, so that a better parser needs no new review."""
    if request.context.fresh or not (found := stored.get()):
        return None
    review, inputs = _parsed(reviewer, request, found[0]), found[1]
    if not (_is_final(review) or request.keeps_failure):
        return None
    return review, "old cache" if inputs.assumed else "cache"


def _made(
    reviewer: Reviewer, request: Request, on_void: Callable[[Review], None]
) -> tuple[Attempt, Review]:
    """The last attempt, and its review with its findings and the spend of all attempts."""
    review = Review(attempts=0)
    for number in range(1, reviewer.attempts + 1):
        attempt = reviewer.attempt(request, number)
        review = _after(review, _parsed(reviewer, request, attempt.review))
        trouble = attempt.trouble
        if isinstance(trouble, Transient) and number < reviewer.attempts:
            time.sleep(trouble.seconds(number, reviewer.attempts, _FIRST_WAIT))
        elif trouble:
            spend = request.context.meter.priced(review.spend)
            on_void(replace(review, findings=(), output="", spend=spend))
            raise trouble.error if isinstance(trouble, Transient) else trouble
        elif _is_final(review):
            break
    return attempt, review


def _after(earlier: Review, review: Review) -> Review:
    return replace(
        review,
        attempts=earlier.attempts + 1,
        spend=earlier.spend + review.spend,
        refused_calls=earlier.refused_calls + review.refused_calls,
        retried_calls=earlier.retried_calls + review.retried_calls,
    )


def _parsed(reviewer: Reviewer, request: Request, review: Review) -> Review:
    try:
        return review if review.failure else reviewer.parse(review, request)
    except Unreadable as error:
        return replace(review, failure=f"gave output that cannot be read: {error}")


def _is_final(review: Review) -> bool:
    """Never retry a review that tried to read forbidden files: that would erase the evidence."""
    return not review.failure or bool(review.audit and review.audit.forbidden)
