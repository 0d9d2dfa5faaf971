"""The folder of one run, which holds its records and reports."""

import os
import tempfile
import time
from pathlib import Path

from pytest_eyeful.store import records
from pytest_eyeful.store.files import cannot_write, make_ignored_folder

LATEST = "latest"
_FILES = (records.FILE_NAME, "report.json", "report.md", "report.html")


def start(home: Path, out: Path | None) -> Path:
    """The folder `out`, or else a new one under `home`, with an empty records file."""
    try:
        folder = out or _new_folder(home)
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:  # if this run dies, an earlier report must not be taken for its own
            (folder / name).unlink(missing_ok=True)
        (folder / records.FILE_NAME).touch()
    except OSError as error:
        raise cannot_write(error.filename or out or home, error) from None
    return folder


def _new_folder(home: Path) -> Path:
    make_ignored_folder(home)
    (home / "runs").mkdir(exist_ok=True)
    stamp = time.strftime("%Y%m%d-%H%M%S-", time.gmtime())
    folder = Path(tempfile.mkdtemp(prefix=stamp, dir=home / "runs"))
    folder.chmod(0o755)
    (folder / "link").symlink_to(folder.relative_to(home))
    os.replace(folder / "link", home / LATEST)
    return folder
