"""What a unified diff touches."""

import functools
import re
from pathlib import PurePosixPath

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Span


def parse(diff: str) -> list[PatchedFile]:
    try:
        return list(PatchSet(diff))
    except UnidiffParseError as error:
        raise Unreadable(f"its diff cannot be read: {error}") from None


def old_spans(diff: str) -> list[Span]:
    """Each hunk's lines on the old side. An insertion stands on the line before it."""
    return [
        Span(file.path, hunk.source_start, hunk.source_start + max(hunk.source_length - 1, 0))
        for file in parse(diff)
        for hunk in file
    ]


def new_spans(diff: str) -> list[Span]:
    """The same on the new side."""
    return [
        Span(file.path, start, start + max(hunk.target_length - 1, 0))
        for file in parse(diff)
        for hunk in file
        for start in [max(hunk.target_start, 1)]
    ]


@functools.lru_cache(maxsize=256)
def changed_packages(diff: str) -> frozenset[str]:
    """The names under which the changed Python code would be installed."""
    paths = re.findall(r'(?m)^(?:--- "?a|\+\+\+ "?b)/(?:src/|lib/)?(.+\.py)"?\t?$', diff)
    return frozenset(PurePosixPath(path).parts[0].removesuffix(".py") for path in paths)
