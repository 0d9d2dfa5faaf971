"""The files of a change, under their names in base and in head."""

import functools
import os
from pathlib import Path

from unidiff.patch import PatchedFile

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Change
from pytest_eyeful.repo import diffs, git
from pytest_eyeful.text import composed


class Files:
    """Without a checkout, only the diff's files are known."""

    def __init__(self, diff: str, checkout: Path | None) -> None:
        self.checkout = checkout
        self._diff = diff

    def exact(self, path: str) -> str | None:
        """What head calls the file that either side calls `path`. A removed one keeps its name."""
        if self._on_disk(path):
            return path
        return self._changed_names.get(composed(path)) or self.names.get(composed(path))

    @functools.cached_property
    def names(self) -> dict[str, str]:
        """Every name, composed, with the one that `exact` gives for it."""
        listed = git.names(self.checkout, "ls-tree", "-r", "HEAD") if self.checkout else []
        return self._changed_names | {composed(path): path for path in listed}

    @functools.cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(n[:end] for n in self.names for end, char in enumerate(n) if char == "/")

    def content(self, path: str) -> bytes | None:
        file = self._on_disk(path)
        return file.read_bytes() if file else None

    def length(self, path: str) -> int | None:
        """Its lines in head, or in base if the change removes it. None where that is unknown."""
        if (content := self.content(path)) is not None:
            return len(content.splitlines())
        file = self._changed.get(path)
        return file.removed if file and self.is_removed(path) else None

    def is_removed(self, path: str) -> bool:
        return path in self._changed and diffs.names(self._changed[path])[1] is None

    def line_at_head(self, path: str, old_line: int) -> int:
        if path not in self._changed or self.is_removed(path):
            return old_line
        line = diffs.line_at_head(self._changed[path], old_line)
        return min(line, self.length(path) or line) if self._holds(path, old_line) else line

    def _holds(self, path: str, old_line: int) -> bool:
        hunks = self._changed[path]
        return any(0 <= old_line - hunk.source_start < hunk.source_length for hunk in hunks)

    def _on_disk(self, path: str) -> Path | None:
        """A regular file that no link and no `..` leads to."""
        if not self.checkout or "\0" in path or path.startswith(".git/"):
            return None
        file = str(self.checkout)
        for name in path.split("/"):
            if name in ("", ".", "..") or os.path.islink(file := f"{file}/{name}"):
                return None
        return Path(file) if os.path.isfile(file) else None

    @functools.cached_property
    def _changed(self) -> dict[str, PatchedFile]:
        try:
            files = diffs.parse(self._diff)
        except Unreadable:  # the checkout still tells which files there are
            return {}
        return {new or old or "": file for file in files for old, new in [diffs.names(file)]}

    @functools.cached_property
    def _changed_names(self) -> dict[str, str]:
        old = {composed(diffs.names(file)[0] or path): path for path, file in self._changed.items()}
        return old | {composed(path): path for path in self._changed}


def files_of(change: Change) -> Files:
    return _files(change.diff, change.checkout)


_files = functools.lru_cache(maxsize=64)(Files)
