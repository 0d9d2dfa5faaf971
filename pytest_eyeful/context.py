"""What every stage of one item works with."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import UsageLog, track_usage
from pytest_eyeful.sandbox.protocol import Sandbox
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.downloads import Downloads


@dataclass(frozen=True)
class Context:
    root: Path
    """The user's project: pytest's rootdir."""
    cache: Cache
    sandbox: Sandbox
    meter: Meter
    answers: tuple[Path, ...]
    """What nothing in a sandbox may read."""
    say: Callable[[str], None]
    """Names the step that starts now, for the progress line."""
    fresh: bool = False
    """Whether to review again although a review is cached."""
    subjects: frozenset[str] = frozenset()
    """The ids in all datasets of this run, selected or not."""
    endpoints: Endpoints = field(default_factory=Endpoints)

    @property
    def downloads(self) -> Downloads:
        return Downloads(self.cache, self.say)

    def track_usage(self) -> AbstractContextManager[UsageLog]:
        return track_usage(self.meter, self.endpoints)
