"""Hash-checked files from their makers, fetched once."""

import hashlib
import os
import shutil
import tarfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from pytest_eyeful.errors import EyefulError, Transient, Unavailable
from pytest_eyeful.store.cache import Cache, note_use
from pytest_eyeful.store.files import digest, file_digest, write_whole

if TYPE_CHECKING:
    from unearth import Package

T = TypeVar("T")


def data_folder() -> Path | None:
    folder = os.environ.get("EYEFUL_DATA")
    return Path(os.path.abspath(folder)) if folder else None


@dataclass(frozen=True)
class Downloads:
    cache: Cache
    say: Callable[[str], None]

    def source_release(self, project: str, version: str, sha256: str) -> Path:
        """The archive from the package index. None of its code is run."""
        return self.release(f"{project}-{version}.tar.gz", lambda: _find(project, version), sha256)

    def release(self, name: str, url: Callable[[], str], sha256: str | None) -> Path:
        """A file of a package index, which may ask for the user's login."""
        from pytest_eyeful.store.indexes import login_for

        return self.file(name, url, sha256, login_for)

    def file(
        self,
        name: str,
        url: Callable[[], str],
        sha256: str | None,
        login: Callable[[str], dict[str, str]] = lambda url: {},
    ) -> Path:
        key = sha256 or digest(url())
        path = self.cache.root / "downloads" / key[:32] / name
        with self.cache.lock("downloads", key):
            if not path.exists() or (sha256 and file_digest(path) != sha256):
                self.cache.require_making()
                self.say(f"downloading {name}")
                address = url()
                data = _patiently(lambda: _get(name, address, login(address)))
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
                inner = "/".join(name.parts[1:])
                if wanted and keep(inner) and (source := tar.extractfile(member)):
                    path = destination / inner
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        shutil.copyfileobj(source, file)
                    path.chmod(0o755 if member.mode & 0o100 else 0o644)
    except (tarfile.TarError, EOFError) as error:
        raise EyefulError(f"Cannot unpack {archive}: {error}. Delete it and run again.") from None


def source_releases(project: str) -> "list[Package]":
    """List a project's source archives on the package index, with those that were yanked."""
    from unearth import PackageFinder
    from unearth.fetchers import PyPIClient

    from pytest_eyeful.store.indexes import login_for, python_index

    def check(response: Any) -> None:
        if response.status_code >= 400:  # unearth would take this for an empty list
            raise _failure(f"Cannot find {project} on the package index", response.status_code)

    index = python_index() or ""
    address = urlsplit(index)
    # unearth skips an index on plain HTTP unless it is trusted. Each archive's hash is checked.
    trusted = [address.netloc.rpartition("@")[2]] * (address.scheme == "http")
    hooks = {"response": [check]}
    with PyPIClient(trusted_hosts=trusted, headers=login_for(index), event_hooks=hooks) as client:
        finder = PackageFinder(
            client,  # type: ignore[arg-type]
            index_urls=[index] if index else [],
            no_binary=[":all:"],
            ignore_compatibility=True,
        )
        listed = _patiently(lambda: list(finder.find_all_packages(project, allow_yanked=True)))
    return [package for package in listed if package.link.filename.endswith(".tar.gz")]


def _find(project: str, version: str) -> str:
    from packaging.version import Version

    problem = "it is not listed"
    try:
        for package in source_releases(project):
            if package.version and Version(package.version) == Version(version):
                return package.link.url
    except EyefulError:
        raise
    except Exception as error:  # unearth lets its HTTP client's own errors through
        problem = type(error).__name__
    raise Unavailable(
        f"Cannot find {project} {version} on the package index ({problem}). "
        "Check the network, or set PIP_INDEX_URL."
    )


def _get(name: str, url: str, headers: Mapping[str, str]) -> bytes:
    import httpx

    from pytest_eyeful.net import shared_client

    try:
        with shared_client().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=30
        ) as response:
            if not response.is_success:
                raise _failure(f"Cannot download {name}", response.status_code)
            sent = b"".join(response.iter_raw())
        decoded = httpx.Response(200, headers=response.headers, content=sent).content
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout):
        raise Transient(EyefulError(f"The download of {name} was cut off. Run again.")) from None
    except httpx.HTTPError as error:
        problem = type(error).__name__
        raise Unavailable(f"Cannot download {name} ({problem}). Check the network.") from None
    # Some mirrors declare an archive's own compression as that of the response.
    return sent if name.endswith(".gz") and not decoded.startswith(b"\x1f\x8b") else decoded


def _failure(what: str, status: int) -> Exception:
    advice = "Check the network."
    if status in (401, 403):
        advice = "If the server needs a login, give it in the index's address, .netrc or .npmrc."
    error = Unavailable(f"{what} (HTTP {status}). {advice}")
    return Transient(error) if status in (408, 429) or status >= 500 else error


def _patiently(request: Callable[[], T]) -> T:
    from pytest_eyeful.net import with_retries

    return with_retries(lambda _: request(), first_wait=0.5, longest_wait=30)
