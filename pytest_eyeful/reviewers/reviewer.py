"""What the plugin asks of any reviewer."""

from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change, Identity, Review, Trial
from pytest_eyeful.reviewers.formats import Reader
from pytest_eyeful.workbench import Workbench


class Reviewer:
    needs_checkout = True
    image: str | None = None
    family: object = None
    """The same for reviewers that differ only in a threshold."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name.strip():
            raise EyefulError(f"A reviewer's first argument is its name, not {name!r}.")
        self.name = name

    def __repr__(self) -> str:
        return f"<reviewer {self.name}>"

    def check_available(self) -> None:
        """Raise `Unavailable` where its reviews should be skipped."""

    def answers(self, root: Path) -> tuple[Path, ...]:
        """Files of its own that other reviewers must not read."""
        return ()

    def identity(self, bench: Workbench) -> Identity:
        raise NotImplementedError

    def is_cached(self, change: Change, trial: Trial, bench: Workbench) -> bool:
        """Whether `review` would cost nothing."""
        raise NotImplementedError

    def review(self, change: Change, trial: Trial, bench: Workbench, reader: Reader) -> Review:
        """A reviewer's own failure is a review. Anyone else's is an exception."""
        raise NotImplementedError
