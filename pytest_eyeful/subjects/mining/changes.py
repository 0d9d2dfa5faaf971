"""Commits and pull requests, as they were reviewed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from pytest_eyeful.repo import git
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining.candidates import Commit, is_source
from pytest_eyeful.subjects.mining.descriptions import People
from pytest_eyeful.subjects.mining.harness import Harness
from pytest_eyeful.subjects.mining.lines import Hunk

_MERGED = re.compile(
    r"Merge pull request #\d+ |Merged in \S+ \(pull request|Merge branch '[^']+'( into \S+)?$"
)
_SQUASHED = re.compile(r"\(#\d+\)$")


@dataclass(frozen=True)
class CommitGraph:
    repository: Path
    commits: dict[str, Commit]
    """The newest first."""

    @cached_property
    def age(self) -> dict[str, int]:
        return {commit: index for index, commit in enumerate(self.commits)}

    @cached_property
    def mainline(self) -> list[Commit]:
        """List HEAD and its first parents, the oldest first."""
        return list(self._first_parents(next(iter(self.commits))))[::-1]

    @cached_property
    def landed_in(self) -> dict[str, Commit]:
        """Map each commit to the one that brought it to the mainline, which may be itself."""
        return {commit: self._and_its_merges(commit)[-1] for commit in self._merged_by}

    def pull_request(self, commit: str) -> Commit | None:
        """Find the merge of the branch that holds `commit`, if it was reviewed as one change."""
        merges = self._and_its_merges(commit)
        return next((merge for merge in merges if merge.id in self._pull_requests), None)

    @cached_property
    def _pull_requests(self) -> set[str]:
        """Find reviewed merges: not those of `git pull`, nor those that hold pull requests."""
        merges = {
            merge.id
            for merge in self._merged_by.values()
            if merge and len(merge.parents) == 2
            if _MERGED.match(merge.title) or not merge.title.startswith("Merge ")
        }
        squashed = {each.id for each in self.commits.values() if _SQUASHED.search(each.title)}
        outer = (merge for each in merges | squashed for merge in self._and_its_merges(each)[1:])
        return merges - {merge.id for merge in outer}

    @cached_property
    def _merged_by(self) -> dict[str, Commit | None]:
        """Map each commit to the merge of the branch on which it was made."""
        found: dict[str, Commit | None] = {}
        waiting: list[tuple[Commit, Commit | None]] = [(each, None) for each in self.mainline[::-1]]
        while waiting:
            commit, merge = waiting.pop()
            found.setdefault(commit.id, merge)
            for tip in commit.parents[1:]:
                branch = takewhile(lambda each: each.id not in found, self._first_parents(tip))
                waiting += ((each, commit) for each in branch)
        return found

    def _and_its_merges(self, commit: str) -> list[Commit]:
        """List `commit`, and each merge on its way to the mainline."""
        way = [self.commits[commit]]
        while merge := self._merged_by[way[-1].id]:
            way.append(merge)
        return way

    def _first_parents(self, tip: str) -> Iterator[Commit]:
        yield (commit := self.commits[tip])
        while commit.parents:
            yield (commit := self.commits[commit.parents[0]])

    def subject(self, commit: Commit, harness: Harness) -> Commits:
        """Make a subject with no defects yet. A merge stands for all that it brought in."""
        name = self.repository.name
        id, base = f"{name}-at-{commit.id[:10]}", commit.parents[0]
        title = " ".join(self._people.removed_from(self.title(commit)).split())
        suite = harness.suite(git.names(self.repository, "ls-tree", "-r", commit.id, theirs=True))
        return Commits(id, name, str(self.repository), base, commit.id, (), title, suite)

    @cached_property
    def _people(self) -> People:
        return People(self.repository)

    def title(self, commit: Commit) -> str:
        """Find the title. Hosts write a pull request's under a line that names its branch."""
        if len(commit.parents) < 2 or not _MERGED.match(commit.title):
            return commit.title
        below = commit.message.partition("\n")[2].strip().partition("\n")[0]
        is_title = below and not re.match(r"See merge request|\* |#|[\w-]+-by:", below)
        return below if is_title else self.commits[commit.parents[1]].title


def in_source(hunks: Iterable[Hunk]) -> list[Hunk]:
    return [hunk for hunk in hunks if is_source(hunk.new_path or hunk.old_path or "")]


def size(hunks: Iterable[Hunk]) -> int:
    """Count the lines of source that are added or removed."""
    return sum(len(hunk.added) + len(hunk.removed) for hunk in in_source(hunks))
