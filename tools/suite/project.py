"""One project's releases, and the history of each function in them."""

import itertools
import re
import sys
import tarfile
from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_eyeful.benchmarks.bugs import archives
from pytest_eyeful.store.downloads import Downloads
from pytest_eyeful.store.files import digest
from tools.suite import functions
from tools.suite.facts import Listing, Release
from tools.suite.functions import Function

_SUFFIX = {"python": ".py", "javascript": ".js"}


class Project:
    def __init__(
        self, downloads: Downloads, name: str, listing: Listing, releases: Sequence[Release]
    ) -> None:
        self.name, self.language = name, listing.language
        self.releases = {release.version: release for release in releases}
        self.versions = list(self.releases)
        self._downloads, self._source = downloads, listing.source
        self._files: dict[str, dict[str, str]] = {}
        self._split: dict[tuple[str, str], dict[str, Function]] = {}
        self._words: dict[tuple[str, bool], Counter[str]] = {}

    def before(self, version: str) -> str:
        return self.versions[self.versions.index(version) - 1]

    def is_older(self, version: str, other: str) -> bool:
        return self.versions.index(version) < self.versions.index(other)

    def files(self, version: str) -> dict[str, str]:
        """The text of its code and its tests, by path."""
        if version not in self._files:
            sha256 = self.releases[version].sha256
            path = archives.fetch(self._downloads, self.name, self.language, version, sha256)
            with tarfile.open(path) as tar:
                self._files[version] = {
                    member.name.partition("/")[2]: sys.intern(file.read().decode(errors="replace"))
                    for member in tar
                    if member.isfile() and member.name.endswith(_SUFFIX[self.language])
                    if (file := tar.extractfile(member))
                }
        return self._files[version]

    def is_source(self, path: str) -> bool:
        inside = f"{self.portable(path)}/".startswith(tuple(f"{each}/" for each in self._source))
        return inside and not archives.is_test(path)

    def portable(self, path: str) -> str:
        """A path that stays the same when a Python project moves its code into src/."""
        return re.sub(r"^(src|lib)/", "", path) if self.language == "python" else path

    def functions(self, version: str) -> list[Function]:
        paths = sorted(filter(self.is_source, self.files(version)))
        return [each for path in paths for each in self._functions_in(version, path).values()]

    def find(self, version: str, path: str, name: str) -> Function | None:
        path = self.portable(path)
        for place in (path, f"src/{path}", f"lib/{path}"):
            if place in self.files(version):
                return self._functions_in(version, place).get(name)
        return None

    def get(self, version: str, path: str, name: str) -> Function:
        if function := self.find(version, path, name):
            return function
        raise LookupError(f"{self.name} {version} has no function {name} in {path}.")

    def later_edits(self, version: str, function: Function) -> Iterator[str]:
        """The releases after `version` that change what the function does, or remove it."""
        for later in self.versions[self.versions.index(version) + 1 :]:
            found = self.find(later, function.path, function.name)
            if not found or not found.does_the_same_as(function):
                yield later
            if not found:
                return
            function = found

    def earlier_texts(self, version: str, function: Function) -> Iterator[tuple[str, Function]]:
        """Each text that it had before, newest first, with the last release that has it."""
        for earlier in reversed(self.versions[: self.versions.index(version)]):
            if not (found := self.find(earlier, function.path, function.name)):
                return
            if not found.does_the_same_as(function):
                yield earlier, found
            function = found

    def words(self, version: str, *, in_tests: bool) -> Counter[str]:
        """How often each name stands in its tests, or else in its code."""
        if (version, in_tests) not in self._words:
            wanted = archives.is_test if in_tests else self.is_source
            texts = (text for path, text in self.files(version).items() if wanted(path))
            words = itertools.chain.from_iterable(re.findall(r"\w+", text) for text in texts)
            self._words[version, in_tests] = Counter(words)
        return self._words[version, in_tests]

    def _functions_in(self, version: str, path: str) -> dict[str, Function]:
        key = (path, self.files(version)[path])
        if key not in self._split:
            found = self._downloads.cache.remember(
                "functions", digest(key), list[Function], lambda: functions.split(*key)
            )
            self._split[key] = {function.name: function for function in found}
        return self._split[key]
