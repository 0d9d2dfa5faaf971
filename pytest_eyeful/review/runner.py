"""Gets a review from the cache, or else makes it, with retries."""

from msgspec.structs import replace

from pytest_eyeful.errors import Halt, Unreadable
from pytest_eyeful.model import Origin, Review, Spend
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.review.stored import StoredReviews
from pytest_eyeful.text import clip

_LONGEST_OUTPUT = 256_000


def is_cached(reviewer: Reviewer, request: Request) -> bool:
    """Whether `obtain` would cost nothing."""
    key = reviewer.cache_key(request)
    return key is None or bool(_cached(reviewer, request, StoredReviews(reviewer, request, key)))


def obtain(reviewer: Reviewer, request: Request) -> tuple[Review, Origin | None]:
    """A reviewer's own failure is a review. Any other failure is an exception."""
    context = request.context
    if (key := reviewer.cache_key(request)) is None:
        return _made(reviewer, request)[1], None
    stored = StoredReviews(reviewer, request, key)
    with context.cache.lock("reviews", key):
        if cached := _cached(reviewer, request, stored):
            review, origin = cached
        else:
            (attempt, review), origin = _made(reviewer, request), "made"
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


def _made(reviewer: Reviewer, request: Request) -> tuple[Attempt, Review]:
    """The last attempt, and its review with its findings and the spend of all attempts."""
    spent = Spend()
    for number in range(1, reviewer.attempts + 1):
        attempt = reviewer.attempt(request, number)
        review, trouble = _parsed(reviewer, request, attempt.review), attempt.trouble
        spent += review.spend
        if isinstance(trouble, Halt) or (trouble and number == reviewer.attempts):
            raise trouble
        if not trouble and _is_final(review):
            break
    return attempt, replace(review, attempts=number, spend=spent)


def _parsed(reviewer: Reviewer, request: Request, review: Review) -> Review:
    try:
        return review if review.failure else reviewer.parse(review, request)
    except Unreadable as error:
        return replace(review, failure=f"gave output that cannot be read: {error}")


def _is_final(review: Review) -> bool:
    """Never retry a review that tried to read forbidden files: that would erase the evidence."""
    return not review.failure or bool(review.audit and review.audit.forbidden)
