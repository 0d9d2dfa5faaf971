"""What a deciding gate asks. Workers load this, so it imports no numpy."""

from msgspec import Struct

from pytest_eyeful.figures.severity import LEVELS, RANKS
from pytest_eyeful.model import Condition, Series


class GateSpec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The arguments of the `eyeful_gate` marker."""

    reviewer: str
    margin: float
    dataset: str | None = None
    condition: Condition | None = None
    severity: str | None = None
    alpha: float = 0.05

    def __post_init__(self) -> None:
        if not 0 <= self.margin < 1:
            raise ValueError("margin must be a share below 1, so 5 points are 0.05")
        if not 0.0001 <= self.alpha <= 0.5:
            raise ValueError("alpha must be from 0.0001 to 0.5")
        if self.severity is not None and self.severity.lower() not in RANKS:
            raise ValueError(f"severity must be one of {', '.join(LEVELS)}")

    def is_about(self, series: Series) -> bool:
        return series[2] == self.reviewer and self.dataset in (None, series[0])
