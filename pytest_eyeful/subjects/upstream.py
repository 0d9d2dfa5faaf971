"""A public benchmark's files: from its makers, from EYEFUL_DATA, or from the user's checkout."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pytest_eyeful.errors import EyefulError, Unavailable
from pytest_eyeful.repo.remotes import is_pinned
from pytest_eyeful.store.downloads import Downloads, data_folder
from pytest_eyeful.store.files import file_digest
from pytest_eyeful.subjects.dataset import Sources


@dataclass(frozen=True)
class Upstream:
    home: str
    """Its folder in EYEFUL_DATA."""
    repository: str
    commit: str
    hashes: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each file, as it was published."""
    prefix: str = ""
    """What stands before the files' names in the repository."""
    checkout: Path | None = None

    def at(self, revision: str, sources: Sources) -> Self:
        """Give the files of a commit, or of the checkout that `revision` names."""
        if revision == self.commit:
            return self
        if is_pinned(revision):
            return replace(self, home=f"{self.home}-{revision}", commit=revision, hashes={})
        if not (folder := sources.locate(Path(revision))).is_dir():
            raise EyefulError(f"revision={revision!r} is no commit of 40 digits, and no folder.")
        return replace(self, checkout=folder, hashes={})

    def file(self, downloads: Downloads, name: str) -> Path:
        """The user's copy may differ from the published file. Report that, with `caveats`."""
        if self.checkout:
            return self.checkout / name
        if copy := self.users_copy(name):
            return copy
        url = f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.prefix}"
        try:
            return downloads.file(Path(name).name, lambda: url + name, self.hashes.get(name))
        except Unavailable as error:
            fix = f"Or set EYEFUL_DATA to a folder that has {self.home}/{name}."
            raise Unavailable(f"{error} {fix}") from None

    def users_copy(self, name: str) -> Path | None:
        folder = data_folder()
        return path if folder and (path := folder / self.home / name).is_file() else None

    def edits(self, *names: str) -> dict[str, str]:
        """Give the hash of each of the user's copies that differs from its pinned one."""
        found = {name: file_digest(copy) for name in names if (copy := self.users_copy(name))}
        return {name: own for name, own in found.items() if own != self.hashes.get(name, own)}

    def caveats(self, *names: str) -> list[str]:
        said = "in EYEFUL_DATA differs from the published file. Remove it to use that one."
        return [f"{self.home}/{name} {said}" for name in self.edits(*names)]
