"""What any reviewer supplies. `runner` adds the cache and the retries."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pytest_eyeful.context import Context
from pytest_eyeful.endpoint import Endpoint
from pytest_eyeful.errors import EyefulError, Halt, Transient
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.replay import Replay
from pytest_eyeful.model import Change, Identity, Review, Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.inputs import Inputs


@dataclass(frozen=True)
class Request:
    """One review to make."""

    change: Change
    trial: Trial
    context: Context
    reader: Reader
    keeps_failure: bool = False
    """Whether a failed review is cached too."""
    judge_model: Endpoint | None = None
    """The judge's own model, where it has one. It reads prose."""
    may_pay: bool = True
    """Whether a model may be called in order to read the review."""
    draw: str | None = None
    """Which stored answers it may replay. The default is the latest."""
    replay: Replay | None = None


class Attempt(NamedTuple):
    review: Review
    """A reviewer's own failure is a review too, with `failure` set."""
    trouble: Halt | Transient | None = None
    """A failure that is not the reviewer's, such as its provider's. It voids the attempt."""
    inputs: Inputs = Inputs()


class Reviewer:
    needs_checkout = True
    attempts = 1
    """How often a review that fails is tried."""
    writes_prose = False
    """Whether the user says that it answers in prose, so that a run needs a model to read it."""
    image: str | None = None
    hosts: tuple[str, ...] = ()
    """What it may reach beside its model."""
    sweep_key: object = None
    """The same for reviewers that differ only in a threshold."""

    def __init__(self, name: str, deterministic: bool = False) -> None:
        if not isinstance(name, str) or not name.strip():
            raise EyefulError(f"A reviewer's first argument is its name, not {name!r}.")
        if not isinstance(deterministic, bool):
            raise EyefulError(f"Reviewer {name}: deterministic must be True or False.")
        self.name = name
        self.deterministic = deterministic
        """Whether the user declares that every run gives the same findings."""

    def __repr__(self) -> str:
        return f"<reviewer {self.name}>"

    @property
    def own_endpoint(self) -> Endpoint | None:
        """Return what it was given as `model=`."""
        return None

    def check_available(self, endpoints: Endpoints) -> None:
        """Raise `Unavailable` where its reviews should be skipped."""

    def answers(self, root: Path) -> tuple[Path, ...]:
        """List files of its own that other reviewers must not read."""
        return ()

    def identity(self, context: Context) -> Identity:
        raise NotImplementedError

    def cache_key(self, request: Request) -> str | None:
        """Return None where a review costs nothing, and so is not cached."""
        return None

    def check_set_up(self, request: Request) -> None:
        """Raise `Halt` where a review, new or cached, would not be of what the user set up."""

    def check_review(self, review: Review) -> None:
        """Raise `Halt` where a review, new or cached, shows that it cannot be relied on."""
        if self.deterministic and review.spend.usage:
            raise Halt(
                f"Reviewer {self.name} called the model {review.spend.usage[0].model}, whose "
                "answers vary, so one run of it proves nothing. Remove deterministic=True. "
                "Its reviews stay in the cache."
            )

    def attempt(self, request: Request, number: int) -> Attempt:
        raise NotImplementedError

    def was_answered_as_meant(self, review: Review, context: Context) -> bool:
        """Say whether each model that answered for a cached review is one that is meant today."""
        return True

    def inputs_hold(self, inputs: Inputs, request: Request) -> bool:
        """Tell whether what an earlier attempt read is unchanged."""
        return True

    def assumed_inputs(self, review: Review, request: Request) -> Inputs:
        """Assume the inputs of a cached review that was stored without them."""
        return Inputs()

    def parse(self, review: Review, request: Request) -> Review:
        """Add the findings in its output. Raise `Unreadable` for lack of a document."""
        return review
