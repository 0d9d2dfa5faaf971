"""What comes of examining a fix. It is cached, so that mining resumes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.repo.git import GitError
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import digest

_RULES = 5
"""Raise it when a fix's outcome may change. Cached test runs still serve."""
_T = TypeVar("_T")


class Dropped(Exception):
    """Why a fix makes no subject. It is not final where installing something may yet help."""

    def __init__(self, reason: str, detail: str = "", *, is_final: bool = True) -> None:
        self.reason, self.detail, self.is_final = reason, detail, is_final


class Outcome(Struct, Generic[_T], frozen=True):
    kept: _T | None = None
    dropped: str = ""
    detail: str = ""
    is_final: bool = True


def outcome_of(
    cache: Cache, recipe: object, kind: type[Outcome[_T]], examine: Callable[[], _T]
) -> Outcome[_T]:
    if known := cache.get("mined", key := digest(recipe, _RULES), kind):
        return known
    try:
        outcome = Outcome(examine())
    except Dropped as why:
        outcome = Outcome(None, why.reason, why.detail, why.is_final)
    except (GitError, Unreadable) as error:
        return Outcome(None, "git cannot read or patch its files", str(error))
    if outcome.is_final:
        cache.put("mined", key, outcome)
    return outcome
