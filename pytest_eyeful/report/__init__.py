"""Reports, each a pure function of sorted records and of how the gates ended."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from pytest_eyeful.model import Record
from pytest_eyeful.report import html, markdown
from pytest_eyeful.report.summary import Summary
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.files import append_to, write_whole


def write(
    folder: Path, summary: Summary, records: Sequence[Record], baseline: Sequence[Record] = ()
) -> None:
    """`baseline` holds the baseline's reviews of this run's subjects, as they were compared."""
    record_files.write(folder / record_files.FILE_NAME, records)
    if baseline:
        record_files.write(folder / record_files.COMPARED, baseline)
    else:  # An earlier report's would pass for this one's.
        (folder / record_files.COMPARED).unlink(missing_ok=True)
    write_whole(folder / "report.json", msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    comment = markdown.render(summary, records, baseline).encode()
    write_whole(folder / "report.md", comment)
    write_whole(folder / "report.html", html.render(summary, records, baseline).encode())
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        append_to(Path(step_summary), b"\n" + comment)
