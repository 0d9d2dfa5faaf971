"""Commits and pull requests, as they were reviewed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pytest_eyeful.model import Suite
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining.candidates import Commit, is_source
from pytest_eyeful.subjects.mining.lines import Hunk

_MERGED = re.compile(
    r"Merge pull request #\d+ |Merged in \S+ \(pull request|Merge branch '[^']+'( into \S+)?$"
)


@dataclass(frozen=True)
class History:
    repository: Path
    commits: dict[str, Commit]
    """The newest first."""

    @cached_property
    def age(self) -> dict[str, int]:
        return {commit: index for index, commit in enumerate(self.commits)}

    @cached_property
    def mainline(self) -> list[Commit]:
        """HEAD and its first parents, the oldest first."""
        line = [next(iter(self.commits.values()))]
        while line[-1].parents:
            line.append(self.commits[line[-1].parents[0]])
        return line[::-1]

    @cached_property
    def landed_in(self) -> dict[str, Commit]:
        """For each commit, the one that brought it to the mainline. That may be itself."""
        landed: dict[str, Commit] = {}
        for commit in self.mainline:
            waiting = [commit.id]
            while waiting:
                if (each := waiting.pop()) not in landed:
                    landed[each] = commit
                    waiting += self.commits[each].parents
        return landed

    def pull_request(self, commit: str) -> Commit | None:
        """The merge of the branch that holds `commit`, unless `git pull` made it."""
        merge = self.landed_in[commit]
        is_reviewed = _MERGED.match(merge.title) or not merge.title.startswith("Merge ")
        return merge if len(merge.parents) == 2 and is_reviewed else None

    def subject(self, commit: Commit, suite: Suite) -> Commits:
        """With no defects yet. A merge stands for all that it brought in."""
        name = self.repository.name
        id, base = f"{name}-at-{commit.id[:10]}", commit.parents[0]
        return Commits(
            id, name, str(self.repository), base, commit.id, (), self.title(commit), suite
        )

    def title(self, commit: Commit) -> str:
        """Hosts write a pull request's title under a line that names its branch."""
        if len(commit.parents) < 2 or not _MERGED.match(commit.title):
            return commit.title
        below = commit.message.partition("\n")[2].strip().partition("\n")[0]
        is_title = below and not re.match(r"See merge request|\* |#|[\w-]+-by:", below)
        return below if is_title else self.commits[commit.parents[1]].title


def size(hunks: Iterable[Hunk]) -> int:
    """The lines of source that are added or removed."""
    in_source = (hunk for hunk in hunks if is_source(hunk.new_path or hunk.old_path or ""))
    return sum(len(hunk.added) + len(hunk.removed) for hunk in in_source)
