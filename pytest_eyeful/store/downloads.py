"""Hash-checked files from their makers, fetched once."""

import hashlib
import os
import shutil
import tarfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pytest_eyeful.errors import EyefulError, Unavailable
from pytest_eyeful.store.cache import Cache, note_use
from pytest_eyeful.store.files import digest, file_digest, write_whole


def data_folder() -> Path | None:
    folder = os.environ.get("EYEFUL_DATA")
    return Path(os.path.abspath(folder)) if folder else None


@dataclass(frozen=True)
class Edits:
    """The files of EYEFUL_DATA that differ from the published ones."""

    names: tuple[str, ...]
    hashes: tuple[str, ...]

    @classmethod
    def among(cls, published: Mapping[str, str]) -> Self:
        """`published` has the SHA-256 of each name."""
        folder = data_folder()
        local = {name: folder / name for name in published} if folder else {}
        found = {name: file_digest(path) for name, path in local.items() if path.is_file()}
        edited = {name: sha256 for name, sha256 in found.items() if sha256 != published[name]}
        return cls(tuple(edited), tuple(edited.values()))

    @property
    def caveats(self) -> tuple[str, ...]:
        return tuple(
            f"{name} in EYEFUL_DATA differs from the published file. Remove it to use that one."
            for name in self.names
        )


@dataclass(frozen=True)
class Downloads:
    cache: Cache
    say: Callable[[str], None]

    def data_file(self, name: str, url: str, sha256: str | None) -> Path:
        """The file `name` of EYEFUL_DATA, as the user keeps it, or else the one at `url`.

        The user's file may differ from the published one. The caller reports that, with `Edits`.
        """
        local = (folder := data_folder()) and folder / name
        if local and local.is_file():
            return local
        try:
            return self.file(name.rpartition("/")[2], lambda: url, sha256)
        except Unavailable as error:
            raise Unavailable(f"{error} Or set EYEFUL_DATA to a folder that has {name}.") from None

    def source_release(self, project: str, version: str, sha256: str) -> Path:
        """The archive from the package index. None of its code is run."""
        return self.file(f"{project}-{version}.tar.gz", lambda: _find(project, version), sha256)

    def file(self, name: str, url: Callable[[], str], sha256: str | None) -> Path:
        key = sha256 or digest(url())
        path = self.cache.root / "downloads" / key[:32] / name
        with self.cache.lock("downloads", key):
            if not path.exists() or (sha256 and file_digest(path) != sha256):
                self.say(f"downloading {name}")
                data = _get(name, url())
                if sha256 and hashlib.sha256(data).hexdigest() != sha256:
                    raise EyefulError(
                        f"The download of {name} has the wrong SHA-256, and was not kept. "
                        "Run again, and check any proxy or mirror on the way."
                    )
                write_whole(path, data)
        note_use(path.parent)
        return path


def unpack(
    archive: Path, destination: Path, keep: Callable[[str], bool] = lambda path: True
) -> None:
    """Unpack an archive's plain files, less its top folder. Links and .git are left out."""
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                name = Path(member.name)
                if name.is_absolute() or ".." in name.parts:
                    raise EyefulError(f"{archive} would write outside its folder: {str(name)!r}.")
                wanted = member.isfile() and len(name.parts) > 1 and ".git" not in name.parts
                if (
                    wanted
                    and keep("/".join(name.parts[1:]))
                    and (source := tar.extractfile(member))
                ):
                    path = destination.joinpath(*name.parts[1:])
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        shutil.copyfileobj(source, file)
                    path.chmod(0o755 if member.mode & 0o100 else 0o644)
    except (tarfile.TarError, EOFError) as error:
        raise EyefulError(f"Cannot unpack {archive}: {error}. Delete it and run again.") from None


def _get(name: str, url: str) -> bytes:
    import httpx

    from pytest_eyeful.net import shared_client

    try:
        response = shared_client().get(url, follow_redirects=True, timeout=30)
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout):
        raise EyefulError(f"The download of {name} was cut off. Run again.") from None
    except httpx.HTTPError as error:
        problem = type(error).__name__
    else:
        if response.is_success:
            return response.content
        problem = f"HTTP {response.status_code}"
    raise Unavailable(f"Cannot download {name} ({problem}). Check the network.")


def _find(project: str, version: str) -> str:
    from unearth import PackageFinder

    index = os.environ.get("PIP_INDEX_URL")
    finder = PackageFinder(
        index_urls=[index] if index else [], no_binary=[":all:"], ignore_compatibility=True
    )
    problem = "it is not listed"
    try:
        for package in finder.find_matches(f"{project}=={version}"):
            if package.link.filename.endswith(".tar.gz"):
                return package.link.url
    except Exception as error:  # unearth lets its HTTP client's own errors through
        problem = type(error).__name__
    finally:
        finder.session.close()  # type: ignore[attr-defined]
    raise Unavailable(
        f"Cannot find {project} {version} on the package index ({problem}). "
        "Check the network, or set PIP_INDEX_URL."
    )
