"""How a run is set up."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pytest_eyeful.llm.meter import Price
from pytest_eyeful.store.labels import Written

Mode = Literal["review", "plan", "rescore"]
"""Whether items make their reviews, only look for them in the cache, or score stored ones."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    root: Path
    """The user's project."""
    start: Path
    """The folder that the run was started in."""
    cache: Path
    mode: Mode = "review"
    out: Path | None = None
    baseline: Path | None = None
    demands_verdict: bool = False
    """Whether the baseline was named for this very run, and not by a standing setting."""
    records: Path | None = None
    labels_file: Path | None = None
    labels: list[Written] = field(default_factory=list)
    sandbox: str = "auto"
    shard: tuple[int, int] | None = None
    budget: float | None = None
    prices: dict[str, Price] = field(default_factory=dict)
    concurrency: int = 4
    fresh: bool = False
    full: bool = False
    runs: int | None = None
    in_ci: bool = False
    resumes_failures: bool = False
    """Whether pytest may have left out the items that passed last time."""

    @property
    def home(self) -> Path:
        return self.root / ".eyeful"

    @property
    def gates_decide(self) -> bool:
        return self.mode != "plan" and not self.shard

    @property
    def is_strict(self) -> bool:
        """Whether a gate that is skipped fails the run."""
        return bool(self.baseline) or self.in_ci

    @property
    def may_stop_early(self) -> bool:
        return self.mode == "review" and bool(self.baseline) and not self.full
