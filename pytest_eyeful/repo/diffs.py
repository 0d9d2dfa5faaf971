"""What a unified diff touches."""

import functools
import re
from pathlib import PurePosixPath

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Span
from pytest_eyeful.text import git_unquoted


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


def names(file: PatchedFile) -> tuple[str | None, str | None]:
    """A file's path in base and in head. None is for the side that lacks it."""
    old, new = (git_unquoted(name) for name in (file.source_file, file.target_file))
    return (
        None if old == "/dev/null" else old.removeprefix("a/"),
        None if new == "/dev/null" else new.removeprefix("b/"),
    )


def changed_paths(diff: str) -> set[str]:
    return {name for file in parse(diff) for name in names(file) if name}


def line_at_head(file: PatchedFile, old_line: int) -> int:
    """Where a line of base stands in head. A removed one stands where it was taken out."""
    shift = 0
    for hunk in file:
        if old_line < hunk.source_start + (hunk.source_length == 0):
            break
        position = hunk.target_start
        for line in hunk:
            if line.source_line_no == old_line:
                return max(position, 1)
            position += line.is_added or line.is_context
        shift += hunk.target_length - hunk.source_length
    return old_line + shift


@functools.lru_cache(maxsize=256)
def changed_packages(diff: str) -> frozenset[str]:
    """The names under which the changed Python code would be installed."""
    paths = re.findall(r'(?m)^(?:--- "?a|\+\+\+ "?b)/(?:src/|lib/)?(.+\.py)"?\t?$', diff)
    return frozenset(PurePosixPath(path).parts[0].removesuffix(".py") for path in paths)
