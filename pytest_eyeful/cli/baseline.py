"""pytest-eyeful baseline"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from pytest_eyeful.cli.common import LATEST, say
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.figures.metrics import Counts
from pytest_eyeful.figures.reviewer_runs import as_reported
from pytest_eyeful.model import ALLOWANCE, Record
from pytest_eyeful.report.formatting import percent
from pytest_eyeful.store import baselines
from pytest_eyeful.store import records as record_files
from pytest_eyeful.store.batches import gaps, merge
from pytest_eyeful.text import count


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the baseline to write or update")
    parser.add_argument(
        "runs", nargs="*", type=Path, default=[LATEST], metavar="RUN", help=f"default: {LATEST}"
    )


def run(arguments: Namespace) -> None:
    if arguments.file.is_dir():
        raise EyefulError(f"{arguments.file} is a folder. Name the baseline's file first.")
    records = merge(arguments.runs)
    if gap := next(gaps(records), None):
        raise EyefulError(f"{gap} Finish the run, or name all its shards.")
    lost = Counter(r.trial.reviewer for r in records if r.status in ("failed", "excluded"))
    for name, planned in Counter(record.trial.reviewer for record in records).items():
        if lost[name] > ALLOWANCE * planned:
            raise EyefulError(
                f"{lost[name]} of {name}'s {count(planned, 'review')} failed or were excluded, so "
                "no gate would accept this baseline. Fix that, or leave it out with -k."
            )
    earlier = record_files.read(arguments.file) if arguments.file.exists() else []
    kept = baselines.save(arguments.file, records)
    others = f", and kept {count(kept, 'earlier one')}" if kept else ""
    if any(record.rejected for record in records):
        say("A gate of this run failed. Saving it accepts its results as the new standard.")
    say(f"Saved {count(len(records), 'review')} to {arguments.file}{others}.")
    before, after = _figures(earlier), _figures(record_files.read(arguments.file))
    for side, was in sorted(before.items()):
        if (now := after.get(side, was)) != was:
            say(f"The standard for {side} was {was}, and is now {now}.")


def _figures(records: list[Record]) -> dict[str, str]:
    """Describe each reviewer, so that a baseline never falls unnoticed."""
    figures = {}
    for side in (side for side in as_reported(records) if side.totals):
        valid, reported, found, known = Counts.total(side.totals.values())
        precision, recall = valid / reported if reported else None, found / known if known else None
        shares = f"precision {percent(precision)} and recall {percent(recall)}"
        figures[f"{side.reviewer} on {side.dataset}"] = shares
    return figures
