"""pytest-eyeful view"""

import contextlib
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from pytest_eyeful.cli.common import LATEST, say
from pytest_eyeful.cli.view_server import TOKEN_TAG, ViewServer
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Defect, Record
from pytest_eyeful.report import html, load
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.label_edits import LabelsFile

DEFAULT_LABELS = Path("eyeful-labels.jsonl")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, default=LATEST, metavar="RUN", help=f"default: {LATEST}"
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="PATH",
        help=f"the file to write. Default: the run's own, or else {DEFAULT_LABELS}",
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")


def run(arguments: Namespace) -> None:
    records = record_files.read(arguments.path)
    # A later run may move .eyeful/latest while this one is served.
    path = arguments.path.resolve()
    folder = load.folder_of(path)
    used = load.reported(folder).labels if folder else None
    labels = arguments.labels or (_find(used, path) if used else DEFAULT_LABELS)
    file = LabelsFile(labels, _keys(records))
    file.read()
    page = _page(path)
    try:
        server = ViewServer(page, folder or path.parent, file, arguments.port)
    except (OSError, OverflowError) as error:
        raise EyefulError(
            f"Cannot listen on port {arguments.port}: {error}. Leave out --port to get a free one."
        ) from None
    with server, contextlib.suppress(KeyboardInterrupt):
        say(f"The report is at {server.url}\nLabels are written to {labels}.")
        if arguments.labels or not used:
            say(f"To apply them, run pytest with --eyeful-labels={shlex.quote(str(labels))}")
        say("Press Ctrl-C to stop.")
        server.serve_forever()


def _find(labels: str, run: Path) -> Path:
    """Find a run's labels from the project's root, which is above the run or above us."""
    here = Path.cwd()
    for root in (*run.parents, here, *here.parents):
        if (path := root / labels).is_file():
            return path.relative_to(here) if path.is_relative_to(here) else path
    raise EyefulError(
        f"This run used the labels in {labels}, which is not here. Name the file: --labels PATH."
    )


def _keys(records: Sequence[Record]) -> dict[tuple[str, str], tuple[Defect, ...]]:
    """Gather each subject's defects. A review that never started has a record with none."""
    keys: dict[tuple[str, str], tuple[Defect, ...]] = {}
    for record in records:
        subject = record.trial.dataset, record.trial.subject
        keys[subject] = max(record.defects, keys.get(subject, ()), key=len)
    return keys


def _page(path: Path) -> bytes:
    """Give the run's own page, or a new one where that is absent or cannot take labels."""
    if (folder := load.folder_of(path)) and (saved := folder / "report.html").exists():
        page = saved.read_bytes()
        if TOKEN_TAG in page:
            return page
    run = load.merged([path])
    return html.render(run.summary, run.records, run.baseline).encode()
