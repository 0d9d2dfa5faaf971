"""pytest-eyeful view"""

import contextlib
import os
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_eyeful.cli.common import LATEST, say
from pytest_eyeful.cli.view_server import TOKEN_TAG, Shown, ViewServer
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.grouping import grouped
from pytest_eyeful.report import html, load
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.label_edits import LabelsFile
from pytest_eyeful.store.labels import FILE_NAME

_PAGE = "report.html"
_SIGNS_OF_A_ROOT = (LATEST.parent, "pytest.ini", "pytest.toml", "pyproject.toml", ".git")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, default=LATEST, metavar="RUN", help=f"default: {LATEST}"
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="PATH",
        help=f"the file to write. Default: the run's own, or else {FILE_NAME}",
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")


def run(arguments: Namespace) -> None:
    is_report = arguments.path.suffix in (".html", ".md") or arguments.path.name == "report.json"
    path = arguments.path.parent if is_report else arguments.path
    shown = _open(path, arguments.labels)
    shown.file.read()

    def newer() -> Shown | None:
        """Follow `path` to a later run, once that has finished."""
        folder = load.folder_of(path)
        return _open(path, arguments.labels) if folder and (folder / _PAGE).exists() else None

    try:
        server = ViewServer(shown, newer, arguments.port)
    except (OSError, OverflowError) as error:
        raise EyefulError(
            f"Cannot listen on port {arguments.port}: {error}. Leave out --port to get a free one."
        ) from None
    with server, contextlib.suppress(KeyboardInterrupt):
        labels = str(shown.file.path)
        option = "" if shown.is_usual else f" with --eyeful-labels={shlex.quote(labels)}"
        say(f"The report is at {server.url}\nLabels are written to {labels}. Commit that file.")
        say(f"They count when pytest next runs{option}.\nPress Ctrl-C to stop.")
        server.serve_forever()


def _open(named: Path, labels: Path | None) -> Shown:
    records, path = record_files.read(named), named.resolve()
    folder, usual = load.folder_of(path), _root(named) / FILE_NAME
    if not labels:
        used = folder and load.reported(folder).labels
        labels = _find(used, path, usual.parent) if used and used != FILE_NAME else usual
        labels = Path(os.path.relpath(labels)) if labels.is_relative_to(usual.parent) else labels
    subjects = grouped(records, lambda record: (record.trial.dataset, record.trial.subject))
    keys = {subject: record_files.fullest(own).defects for subject, own in subjects.items()}
    file = LabelsFile(labels, keys)
    return Shown(_page(path), folder or path.parent, file, labels.resolve() == usual.resolve())


def _root(run: Path) -> Path:
    """Find pytest's rootdir: the one that keeps this run, or else the nearest above us."""
    here = Path.cwd()
    homes = (each.parent for each in run.absolute().parents if each.name == LATEST.parent.name)
    above = (up for up in (here, *here.parents) for s in _SIGNS_OF_A_ROOT if (up / s).exists())
    return next(homes, None) or next(above, here)


def _find(labels: str, run: Path, root: Path) -> Path:
    """Find a run's labels from the project's root, which may also be above the run."""
    for folder in (root, *run.parents, Path.cwd()):
        if (path := folder / labels).is_file():
            return path
    raise EyefulError(
        f"This run used the labels in {labels}, which is not here. Name the file: --labels PATH."
    )


def _page(path: Path) -> bytes:
    """Give the run's own page, or a new one where that is absent or cannot take labels."""
    if (folder := load.folder_of(path)) and (saved := folder / _PAGE).exists():
        page = saved.read_bytes()
        if TOKEN_TAG in page:
            return page
    return html.render(*load.merged([path])).encode()
