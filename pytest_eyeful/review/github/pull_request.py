"""A change as GitHub sees it. Every name and date is fixed, and says nothing of the subject."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change
from pytest_eyeful.repo import diffs, git

HOST = "github.localhost"
"""The only host to which `gh` speaks plain HTTP."""
REAL_HOSTS = ("github.com", "api.github.com")
OWNER, NAME, NUMBER = "acme", "project", 1
REPOSITORY = f"{OWNER}/{NAME}"
URL = f"http://{HOST}/{REPOSITORY}/pull/{NUMBER}"
BASE, HEAD = "main", "change"
AUTHOR, BOT = "dev", "github-actions[bot]"
DATE = "2000-01-01T00:00:00Z"


class Refused(Exception):
    """GitHub itself would answer with an error."""

    status = 404


class Invalid(Refused):
    status = 422


class Lacking(Exception):
    """GitHub may have an answer, and the stand-in has none."""


class Row(NamedTuple):
    """One line of a patch, with its number on each side that has it."""

    hunk: int
    numbers: dict[str, int]


class File(NamedTuple):
    old: str | None
    new: str | None
    patch: str

    @property
    def status(self) -> str:
        if self.old and self.new:
            return "modified" if self.old == self.new else "renamed"
        return "added" if self.new else "removed"

    def count(self, sign: str) -> int:
        return self.patch.count(f"\n{sign}")

    def rows(self) -> Iterator[Row]:
        """The index of a row is what GitHub calls its position."""
        hunk, following = 0, dict[str, int]()
        for position, text in enumerate(self.patch.split("\n")):
            if starts := re.match(r"@@ -(\d+)\S* \+(\d+)", text):
                hunk, following = position, {"LEFT": int(starts[1]), "RIGHT": int(starts[2])}
            sides = {" ": ("LEFT", "RIGHT"), "-": ("LEFT",), "+": ("RIGHT",)}.get(text[:1], ())
            yield Row(hunk, {side: following[side] for side in sides})
            following |= {side: following[side] + 1 for side in sides}


class Entry(NamedTuple):
    mode: str
    type: str
    sha: str
    size: int


class PullRequest:
    def __init__(self, change: Change) -> None:
        if not change.checkout:
            raise EyefulError("github=True needs a checkout, and this subject has only a diff.")
        self.change = change
        self.git = functools.partial(git.run, change.checkout)
        self.tree = functools.cache(self._tree)
        self.files: dict[str, File] = {}
        for section in re.split(r"(?m)^(?=diff --git )", change.diff)[1:]:
            old, new = diffs.names(diffs.parse(section)[0])
            patch = "".join(section.partition("\n@@")[1:]).removeprefix("\n").removesuffix("\n")
            self.files[new or old or ""] = File(old, new, patch)

    def count(self, sign: str) -> int:
        return sum(file.count(sign) for file in self.files.values())

    def commit(self, ref: str) -> str:
        """Give the base or the head. No other commit is served."""
        name = re.sub(rf"^({OWNER}:|(refs/)?(heads/)?)", "", ref)
        for sha, names in (
            (self.change.base, (BASE, "HEAD", "")),
            (self.change.head, (HEAD, f"pull/{NUMBER}/head", f"pull/{NUMBER}/merge")),
        ):
            if name in names or (len(name) >= 7 and sha.startswith(name)):
                return sha
        raise Refused(f"No commit found for the ref {ref}")

    def holds(self, kind: str, sha: str) -> bool:
        """Tell whether the base or the head has this blob or tree."""
        commits = (self.change.base, self.change.head)
        held = {(each.type, each.sha) for commit in commits for each in self.tree(commit).values()}
        return (kind, sha) in held or (kind == "tree" and sha in map(self.root, commits))

    def root(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}").decode().strip()

    def _tree(self, commit: str) -> dict[str, Entry]:
        """List every file and folder of a commit."""
        listed = self.git("ls-tree", "-rtlz", commit).decode(errors="replace")
        rows = re.findall(r"(\d+) (\w+) (\w+) +(\d*)-?\t([^\0]+)", listed)
        return {path: Entry(mode, kind, sha, int(n or 0)) for mode, kind, sha, n, path in rows}
