"""Gets a review from the cache, or else makes it, with retries."""

from msgspec.structs import replace

from pytest_eyeful.errors import Halt, Unreadable
from pytest_eyeful.model import Review, Spend
from pytest_eyeful.review.reviewer import Request, Reviewer
from pytest_eyeful.text import clip

_NAMESPACE = "reviews"
_LONGEST_OUTPUT = 256_000


def is_cached(reviewer: Reviewer, request: Request) -> bool:
    """Whether `review` would cost nothing."""
    key = reviewer.cache_key(request)
    return key is None or _cached(reviewer, request, key) is not None


def review(reviewer: Reviewer, request: Request) -> Review:
    """A reviewer's own failure is a review. Any other failure is an exception."""
    context = request.context
    if (key := reviewer.cache_key(request)) is None:
        return _made(reviewer, request)[1]
    with context.cache.lock(_NAMESPACE, key):
        if (result := _cached(reviewer, request, key)) is None:
            unparsed, result = _made(reviewer, request)
            if _is_final(result):
                context.cache.put(_NAMESPACE, key, replace(result, findings=unparsed.findings))
    spend = context.meter.priced(result.spend)
    return replace(result, output=clip(result.output, _LONGEST_OUTPUT), spend=spend)


def _cached(reviewer: Reviewer, request: Request, key: str) -> Review | None:
    """Output is parsed anew, so that a better parser needs no new review."""
    if request.context.fresh or not (stored := request.context.cache.get(_NAMESPACE, key, Review)):
        return None
    parsed = _parsed(reviewer, request, stored)
    return parsed if _is_final(parsed) else None


def _made(reviewer: Reviewer, request: Request) -> tuple[Review, Review]:
    """The last attempt, before and after parsing. The second has the spend of all attempts."""
    spent = Spend()
    for number in range(1, reviewer.attempts + 1):
        unparsed, trouble = reviewer.attempt(request, number)
        parsed = _parsed(reviewer, request, unparsed)
        spent += parsed.spend
        if isinstance(trouble, Halt) or (trouble and number == reviewer.attempts):
            raise trouble
        if not trouble and _is_final(parsed):
            break
    return unparsed, replace(parsed, attempts=number, spend=spent)


def _parsed(reviewer: Reviewer, request: Request, review: Review) -> Review:
    try:
        return review if review.failure else reviewer.parse(review, request)
    except Unreadable as error:
        return replace(review, failure=f"gave output that cannot be read: {error}")


def _is_final(review: Review) -> bool:
    """Never retry a review that tried to read forbidden files: that would erase the evidence."""
    return not review.failure or bool(review.audit and review.audit.forbidden)
