"""The steps in which one program differs from a plain `Command`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pytest_eyeful.model import Change, Review
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox.programs import PACKAGE
from pytest_eyeful.sandbox.protocol import MEBIBYTE, Job
from pytest_eyeful.sandbox.scratch import read_left_file
from pytest_eyeful.store.tables import decode

PROGRAMS = PACKAGE / "reviewers" / "programs"
"""Our own standalone programs. Their paths and their text are part of cache keys."""
_LARGEST_DOCUMENT = 16 * MEBIBYTE


@dataclass(frozen=True, kw_only=True)
class Adapter:
    prepare: Callable[[Job, Change], Job] = lambda job, change: job
    """Writes the program's settings into the scratch space, and gives the job to run."""
    document: Callable[[Job], str | None] | None = None
    """Fetches the findings document, where it is not in `{out}` or on standard output."""
    parse: Callable[[Review, Request], Review] | None = None
    """Reads a document that is in none of the usual formats."""
    helpers: tuple[str, ...] = ()
    """Other programs that the program starts."""
    model: Literal["optional", "required", "unused"] = "optional"
    """An unused model is no part of the cache key, so naming another does not review again."""
    adapts_requests: bool = False
    """Whether the gateway may change a setting that the model refuses."""


def left_document(job: Job, path: str) -> str | None:
    """The text that a job left at `path` in its scratch space."""
    data = read_left_file(job.scratch / path, job.scratch, _LARGEST_DOCUMENT + 1)
    return None if data is None or len(data) > _LARGEST_DOCUMENT else decode(data)
