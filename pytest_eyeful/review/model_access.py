"""The gateway of one attempt, and the record of what went through it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.llm.divergence import first_divergence
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.llm.meter import require_metered
from pytest_eyeful.llm.replay import Replay
from pytest_eyeful.llm.session import GatewaySession
from pytest_eyeful.llm.site import Site
from pytest_eyeful.model import Review
from pytest_eyeful.review.reviewer import Attempt
from pytest_eyeful.sandbox.protocol import GatewayAddress
from pytest_eyeful.store import transcripts
from pytest_eyeful.store.files import digest

if TYPE_CHECKING:
    from pytest_eyeful.llm.gateway import Gateway


class ModelAccess:
    """While it is entered, a job can reach its model and its hosts, if it has any."""

    def __init__(
        self,
        endpoint: ResolvedEndpoint | None,
        hosts: Sequence[str],
        context: Context,
        *,
        web_search: bool,
        adapts: bool,
        replay: Replay | None,
        site: Site | None,
    ) -> None:
        self.address: GatewayAddress | None = None
        self.environment: dict[str, str] = {}
        self.secrets: list[str] = []
        self.refused_hosts: set[str] = set()
        self._cache = context.cache
        self._gateway: Gateway | None = None
        if context.meter.budget is not None:
            require_metered(hosts, context.meter.prices, "--eyeful-budget")
        if endpoint or hosts or site:
            from pytest_eyeful.llm import gateway  # it loads httpx, which is slow

            session = GatewaySession(endpoint, context.meter, hosts, web_search, adapts, replay)
            self._gateway = gateway.Gateway(session, site)
            self.refused_hosts = session.refused_hosts

    def __enter__(self) -> None:
        if gateway := self._gateway:
            gateway.__enter__()
            self.address = GatewayAddress(gateway.port, gateway.socket)
            self.environment, self.secrets = gateway.environment(), gateway.session.secrets

    def __exit__(self, *error: object) -> None:
        if self._gateway:
            self._gateway.__exit__(*error)

    def account_for(self, review: Review, kept: Callable[[str], str], timed_out: bool) -> Attempt:
        """Add its calls' usage and transcript to `review`. `kept` makes a text fit to store."""
        if not self._gateway:
            return Attempt(review)
        session = self._gateway.session
        if session.calls:
            transcript = [
                replace(call, request=kept(call.request), response=kept(call.response))
                for call in session.calls
            ]
            self._cache.put("transcripts", name := digest(transcript), transcript)
            spend = replace(review.spend, usage=(*session.usage, *session.replayed))
            review = replace(
                review,
                spend=spend,
                replayed=tuple(session.replayed),
                transcript=f"{name}.json",
                refused_calls=sum(call.error for call in session.calls),
                retried_calls=session.retries,
                answered_as=tuple(sorted(session.answered_as)),
                request_changes=tuple(sorted({c for call in session.calls for c in call.changes})),
            )
            if replay := session.replay:
                earlier = replay.swap_transcript(name)
                calls = transcripts.read(self._cache, earlier) if earlier else []
                review = replace(
                    review, draw=replay.draw, divergence=first_divergence(transcript, calls)
                )
        trouble = session.trouble or (session.delay if timed_out else None)
        if timed_out and not trouble and session.replay:
            session.replay.drop_attempt()  # With a head start, the next try would seem faster.
        if session.refusal and not review.failure:
            review = replace(
                review, failure=f"had every model call refused, with {session.refusal}"
            )
        if session.refused_hosts:
            advice = f"The gateway refused it. To allow it: hosts={sorted(session.refused_hosts)}"
            review = replace(review, stderr=f"{review.stderr}\n{advice}")
        return Attempt(review, trouble)
