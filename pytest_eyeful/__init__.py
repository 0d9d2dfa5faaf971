"""Measure code reviewers inside pytest.

Every pytest run imports this module, so its names load on first use.
"""

TYPE_CHECKING = False  # spares the sandbox's supervisor the import of typing
if TYPE_CHECKING:
    from pytest_eyeful.endpoint import Endpoint
    from pytest_eyeful.errors import EyefulError, ReviewLost
    from pytest_eyeful.model import (
        Change,
        Defect,
        Finding,
        Grade,
        Review,
        Score,
        Subject,
        Verification,
    )

__all__ = [
    "Change",
    "Defect",
    "Endpoint",
    "EyefulError",
    "Finding",
    "Grade",
    "Review",
    "ReviewLost",
    "Score",
    "Subject",
    "Verification",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pytest_eyeful import endpoint, errors, model

    return getattr(errors, name, None) or getattr(model, name, None) or getattr(endpoint, name)
