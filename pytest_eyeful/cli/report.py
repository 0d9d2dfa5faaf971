"""pytest-eyeful report"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_eyeful import report
from pytest_eyeful.cli.common import say
from pytest_eyeful.report import load, terminal, transcripts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a folder or its records")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(arguments: Namespace) -> int:
    summary, records, baseline = load.merged(arguments.runs)
    report.write(arguments.out, summary, records, baseline)
    folders = [run if run.is_dir() else run.parent for run in arguments.runs]
    transcripts.copy(arguments.out, records, folders)
    say(f"{terminal.render(summary)}\n\nReports: {arguments.out}/report.html, .md and .json")
    return 0 if summary.complete else 1
