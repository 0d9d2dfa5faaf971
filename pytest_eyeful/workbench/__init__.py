"""What the stages work with: git, downloads, programs and test runs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.sandbox.protocol import Sandbox
from pytest_eyeful.store.cache import Cache


@dataclass(frozen=True)
class Workbench:
    root: Path
    """The user's project: pytest's rootdir."""
    cache: Cache
    sandbox: Sandbox
    meter: Meter
    answers: tuple[Path, ...]
    """What nothing in a sandbox may read."""
    say: Callable[[str], None]
    """Shows progress."""
    fresh: bool = False
