"""Gets a review from the cache, or else makes it, with retries."""

import dataclasses
import time
from collections.abc import Callable

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Halt, Transient, Unreadable
from pytest_eyeful.llm.meter import repriced
from pytest_eyeful.llm.replay import Replay
from pytest_eyeful.model import Origin, Review, Spend
from pytest_eyeful.review.cache import StoredReviews
from pytest_eyeful.review.failures import consequence_of
from pytest_eyeful.review.inputs import Inputs
from pytest_eyeful.review.reviewer import Attempt, Request, Reviewer
from pytest_eyeful.text import clip

_LONGEST_OUTPUT = 256_000
_FIRST_WAIT = 0.5


def cached_spend(reviewer: Reviewer, request: Request) -> Spend | None:
    """Give what the review cost, if `obtain` would now give it for nothing."""
    if (key := reviewer.cache_key(request)) is None:
        return Spend()
    request = dataclasses.replace(request, may_pay=False)
    cached = _cached(reviewer, request, StoredReviews(reviewer, request, key))
    return request.context.meter.priced(cached[0].spend) if cached else None


def obtain(
    reviewer: Reviewer, request: Request, on_void: Callable[[Review], None] = lambda review: None
) -> tuple[Review, Origin | None]:
    """Get the review. A reviewer's own failure is a review, and any other is an exception.

    Before that is raised, `on_void` gets any review that was paid for, without its findings.
    """
    reviewer.check_set_up(request)
    context, origin = request.context, None
    if (key := reviewer.cache_key(request)) is None:
        review = _made(reviewer, request, on_void, [])[1]
    else:
        stored = StoredReviews(reviewer, request, key)
        with context.cache.lock("reviews", key):
            cached = _cached(reviewer, request, stored)
            review, origin = cached or _made_and_stored(reviewer, request, stored, on_void)
        review = repriced(review, context.meter.prices)
        review = replace(review, output=clip(review.output, _LONGEST_OUTPUT))
    try:
        reviewer.check_review(review)
    except Halt:
        on_void(replace(review, findings=(), output=""))
        raise
    return review, origin


def _cached(
    reviewer: Reviewer, request: Request, stored: StoredReviews
) -> tuple[Review, Origin] | None:
    """Output is parsed anew, so that a better parser needs no new review."""
    if request.context.fresh:
        return None
    kept: tuple[Review, Origin] | None = None
    if found := stored.get():
        review = _parsed(reviewer, request, found[0])
        kept = review, "old cache" if found[1].assumed else "cache"
        if consequence_of(review).is_cached:
            return kept
    for raw in stored.unread():
        if consequence_of(review := _parsed(reviewer, request, raw)).is_cached:
            return review, "cache"
    return kept if request.keeps_failure else None


def _made_and_stored(
    reviewer: Reviewer, request: Request, stored: StoredReviews, on_void: Callable[[Review], None]
) -> tuple[Review, Origin]:
    unread: list[tuple[Review, Inputs]] = []
    try:
        attempt, review = _made(reviewer, request, on_void, unread)
    finally:
        if unread:
            stored.put_unread(unread)
    if consequence_of(review).is_cached or (request.keeps_failure and not request.context.fresh):
        stored.put(replace(review, findings=attempt.review.findings, splitter=None), attempt.inputs)
    if consequence_of(review).is_cached:
        stored.drop_unread()
    return review, "made"


def _made(
    reviewer: Reviewer,
    request: Request,
    on_void: Callable[[Review], None],
    unread: list[tuple[Review, Inputs]],
) -> tuple[Attempt, Review]:
    """Return the last attempt, and its review with its findings and all attempts' spend.

    `unread` gets each attempt that ran well, until the output of one is read.
    """

    def void(paid: Review) -> None:
        if paid.spend.usage:
            on_void(replace(repriced(paid, request.context.meter.prices), findings=(), output=""))

    review = Review(attempts=0)
    replay = Replay(request.context.cache, request.change.id, request.trial, request.draw)
    for number in range(1, reviewer.attempts + 1):
        replay.crashes = review.attempts - review.void_attempts
        attempt = _attempt(reviewer, request, number, replay)
        latest, trouble = attempt.review, attempt.trouble
        if not trouble and not latest.failure:
            unread.append((_after(review, latest), attempt.inputs))
            try:
                latest = _parsed(reviewer, request, latest)
            except EyefulError:
                void(unread[-1][0])
                raise
            if not latest.failure:
                unread.clear()
        review = _after(review, replace(latest, void_attempts=int(bool(trouble))))
        if number == reviewer.attempts or not consequence_of(review, trouble).is_retried:
            break
        if isinstance(trouble, Transient):
            time.sleep(trouble.seconds(number, reviewer.attempts, _FIRST_WAIT))
    if trouble:
        void(review)
        raise trouble.error if isinstance(trouble, Transient) else trouble
    return attempt, review


def _attempt(reviewer: Reviewer, request: Request, number: int, replay: Replay) -> Attempt:
    """Make an attempt. If the provider refuses what was replayed, make it again without that."""
    request, was_refused = dataclasses.replace(request, replay=replay), replay.is_refused
    replay.start_attempt()
    attempt = reviewer.attempt(request, number)
    if request.context.fresh and attempt.review.transcript:
        replay.make_latest()
    if was_refused or not replay.is_refused:
        return attempt
    first, again = attempt.review, _attempt(reviewer, request, number, replay)
    paid = first.spend.usage[: -len(first.replayed) or None]
    return again._replace(review=replace(again.review, spend=Spend(0, paid) + again.review.spend))


def _after(earlier: Review, review: Review) -> Review:
    return replace(
        review,
        attempts=earlier.attempts + 1,
        void_attempts=earlier.void_attempts + review.void_attempts,
        spend=earlier.spend + review.spend,
        replayed=earlier.replayed + review.replayed,
        divergence=earlier.divergence or review.divergence,
        refused_calls=earlier.refused_calls + review.refused_calls,
        retried_calls=earlier.retried_calls + review.retried_calls,
    )


def _parsed(reviewer: Reviewer, request: Request, review: Review) -> Review:
    try:
        return review if review.failure else reviewer.parse(review, request)
    except Unreadable as error:
        return replace(review, failure=f"gave output that cannot be read: {error}")
