"""Commits and pull requests, as they were reviewed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from pytest_eyeful.repo import git
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.mining.candidates import Commit, is_source, is_within
from pytest_eyeful.subjects.mining.descriptions import People
from pytest_eyeful.subjects.mining.harness import Harness
from pytest_eyeful.subjects.mining.lines import Hunk, hunks_between
from pytest_eyeful.subjects.scrubbing import handles, scrubbed

MOST_LINES = 1500
"""Lines of source in a subject."""
_ENTRY = re.compile(r"(?s)\x01(\w+) (\d+) ([\w ]*)\x02(.*?)\x02\0\n?([^\x01]*)")
_MERGED = re.compile(
    r"Merge pull request #\d+ |Merged in \S+ \(pull request|Merge branch '[^']+'( into \S+)?$"
)
_ASIDE = re.compile(
    r"(?i)(^|/)(\.\w+|dist|vendor|third.?party|generated|(e2e|bench(mark|e)?|fuzz|test)s?([-_][^/]*)?"
    r"|testdata|fixtures|playground|[^/]*[.-]tests?(\.[^/]*)?)/|^(examples?|samples?|scripts?|website)/"
    r"|(^|/)tests?\.rs$|[._](min|pb|pb2|gen|generated|g|verified)\.\w+$"
)
_SQUASHED = re.compile(r"\(#\d+\)$")


class CommitGraph:
    """What has reached HEAD's branch since a moment, or ever. Only `folders` are mined."""

    def __init__(
        self, repository: Path, folders: Sequence[str] = (".",), since: datetime | None = None
    ) -> None:
        self.repository, self.folders = repository, folders
        self.start, bounds = "", []
        if since:
            moment = int(since.timestamp())
            before = ("--first-parent", "-1", f"--min-age={moment - 1}", "HEAD")
            self.start = git.git(repository, "rev-list", *before, theirs=True)
            # A merge can bring in years of another history.
            bounds = [f"--max-age={moment}", *[f"^{self.start}"] * bool(self.start)]
        self.commits = {commit.id: commit for commit in _log(repository, *bounds)}
        self.age = {commit: index for index, commit in enumerate(self.commits)}
        self.mainline = list(self._first_parents(next(iter(self.commits), "")))[::-1]
        """HEAD and its first parents, the oldest first."""
        self.hunks = cache(self._hunks)

    @cached_property
    def people(self) -> People:
        return People(self.repository)

    def landed_in(self, commits: Iterable[str]) -> set[str]:
        """Find the commits of the mainline that are these, or that brought them to it."""
        return {self._and_its_merges(each)[-1].id for each in commits if each in self.commits}

    def pull_request(self, commit: str) -> Commit | None:
        """Find the merge of the branch that holds `commit`, if it was reviewed as one change."""
        merges = self._and_its_merges(commit)
        return next((merge for merge in merges if merge.id in self._pull_requests), None)

    def change_of(self, commit: str) -> Commit:
        """Find what was reviewed: the pull request that holds `commit`, or else the commit."""
        return self.pull_request(commit) or self.commits[commit]

    def is_whole(self, commit: Commit) -> bool:
        """Tell whether it was one change: neither a part of a pull request, nor a merge of many."""
        if len(commit.parents) != 1:
            return commit.id in self._pull_requests
        merges = self._and_its_merges(commit.id)[1:]
        is_part = any("pull request" in merge.title for merge in merges)
        return not is_part or bool(_SQUASHED.search(commit.title))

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
        while commit := self.commits.get(tip):
            yield commit
            tip = next(iter(commit.parents), "")

    def is_mined(self, path: str) -> bool:
        return _is_product(path) and is_within(path, self.folders)

    def paths(self, change: Commit) -> list[str]:
        diff = ("diff-tree", "-r", change.parents[0], change.id)
        return [*change.changes] or git.names(self.repository, *diff, theirs=True)

    def _hunks(self, change: str) -> list[Hunk]:
        """List a change's edits of the product's source."""
        paths = list(filter(_is_product, self.paths(commit := self.commits[change])))
        return hunks_between(self.repository, commit.parents[0], change, *paths) if paths else []

    def subject(self, commit: Commit, harness: Harness | None) -> Commits:
        """Make a subject with no defects yet. A merge stands for all that it brought in."""
        name, title = name_of(self.repository), self.title(commit)
        code = "".join(text for hunk in self.hunks(commit.id) for text in hunk.removed + hunk.added)
        title = scrubbed(title, {self.people.names, *handles(title, code)})
        files = git.names(self.repository, "ls-tree", "-r", commit.id, theirs=True)
        suite = harness.suite(files) if harness else None
        id, base = f"{name}-at-{commit.id[:10]}", commit.parents[0]
        return Commits(id, name, str(self.repository), base, commit.id, (), title, suite)

    def title(self, commit: Commit) -> str:
        """Find the title. Hosts write a pull request's under a line that names its branch."""
        if len(commit.parents) < 2 or not _MERGED.match(commit.title):
            return commit.title
        below = commit.message.partition("\n")[2].strip().partition("\n")[0]
        is_title = below and not re.match(r"See merge request|\* |#|[\w-]+-by:", below)
        return below if is_title else self.commits.get(commit.parents[1], commit).title


def _log(repository: Path, *bounds: str) -> Iterator[Commit]:
    """The newest come first, and every commit before its parents."""
    options = ("--date-order", "--no-renames", "--no-show-signature", "--name-status", "-z")
    shape = "--format=%x01%H %at %P%x02%B%x02"
    log = git.run(repository, "log", *options, shape, "HEAD", *bounds, "--", theirs=True)
    for id, written, parents, message, listing in _ENTRY.findall(log.decode(errors="replace")):
        changes = {path: status for status, path in re.findall(r"(\w)\0([^\0]+)\0", listing)}
        yield Commit(id, int(written), tuple(parents.split()), message.strip(), changes)


def name_of(repository: Path) -> str:
    return repository.name.removesuffix(".git") or repository.parent.name


def _is_product(path: str) -> bool:
    """Tell source from the examples, benchmarks, scripts and generated files around it."""
    return is_source(path) and not _ASIDE.search(path)


def in_source(hunks: Iterable[Hunk]) -> list[Hunk]:
    return [hunk for hunk in hunks if is_source(hunk.new_path or hunk.old_path or "")]


def size(hunks: Iterable[Hunk]) -> int:
    """Count the lines of source that are added or removed."""
    return sum(len(hunk.added) + len(hunk.removed) for hunk in in_source(hunks))
