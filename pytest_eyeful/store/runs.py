"""The folder of one run, which holds its records and reports."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from pytest_eyeful.errors import Halt
from pytest_eyeful.store import records
from pytest_eyeful.store.files import cannot_write, make_ignored_folder, write_whole

LATEST = "latest"
_REPORTS = ("report.json", "report.md", "report.html")


def start(home: Path, out: Path | None) -> Path:
    """The folder `out`, or else a new one under `home`, with an empty records file."""
    try:
        folder = out.resolve() if out else _new_folder(home)
        folder.mkdir(parents=True, exist_ok=True)
        discard_reports(folder)
        write_whole(folder / records.FILE_NAME, b"")
    except OSError as error:
        raise cannot_write(error.filename or out or home, error) from None
    with contextlib.suppress(OSError, Halt):  # the project may be read-only, with `out` elsewhere
        _make_latest(folder, home)
    return folder


def earlier(home: Path) -> list[Path]:
    """The folders of earlier runs, latest first."""
    files = (home / "runs").glob(f"*/{records.FILE_NAME}")
    return [file.parent for file in sorted(files, key=os.path.getmtime, reverse=True)]


def discard_reports(folder: Path) -> None:
    """If a run dies or reviews nothing, an earlier run's reports must not be taken for its own."""
    for name in (*_REPORTS, records.FILE_NAME, records.COMPARED):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            (folder / name).unlink()


def _new_folder(home: Path) -> Path:
    make_ignored_folder(home)
    (home / "runs").mkdir(exist_ok=True)
    stamp = time.strftime("%Y%m%d-%H%M%S-", time.gmtime())
    folder = Path(tempfile.mkdtemp(prefix=stamp, dir=home / "runs"))
    folder.chmod(0o755)
    return folder


def _make_latest(folder: Path, home: Path) -> None:
    make_ignored_folder(home)
    link = home / f".{LATEST}.{os.urandom(8).hex()}"
    link.symlink_to(os.path.relpath(folder.resolve(), home.resolve()))
    try:
        link.replace(home / LATEST)
    finally:
        link.unlink(missing_ok=True)
