"""pytest-eyeful mine"""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import msgspec

from pytest_eyeful.cli.common import add_cache_option, progress, say
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError, Unreadable
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.repo import remotes
from pytest_eyeful.sandbox.choice import choose
from pytest_eyeful.store import dates
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import FORMAT, write_whole
from pytest_eyeful.store.tables import read_rows
from pytest_eyeful.subjects.mining import candidates
from pytest_eyeful.subjects.mining.miner import Miner
from pytest_eyeful.testruns.runners.pytest import COMMAND
from pytest_eyeful.text import count, one_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repository", type=Path, metavar="REPO", help="a clone, which is only read")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=".json or .jsonl")
    parser.add_argument("--since", metavar="DATE", help="only fixes written from then on")
    parser.add_argument("--limit", type=int, metavar="N", help="stop once the file has N subjects")
    parser.add_argument("--mix", type=int, default=0, metavar="N", help="harmless edits to add")
    parser.add_argument("--features", action="store_true", help="keep new features and names too")
    parser.add_argument("--test", default=COMMAND, metavar="COMMAND", help=f"default: {COMMAND}")
    parser.add_argument("--sandbox", default="auto", choices=("auto", "native", "docker", "none"))
    add_cache_option(parser)


def run(arguments: Namespace) -> int:
    repository, out = arguments.repository.resolve(), arguments.out
    if out.suffix not in (".json", ".jsonl") or "{test}" not in arguments.test:
        raise EyefulError("--out must end in .json or .jsonl, and --test must hold {test}.")
    if not remotes.resolve(repository, "HEAD"):
        raise EyefulError(f"{repository} has no commits.")
    try:
        since = dates.read(arguments.since) if arguments.since else None
    except Unreadable as error:
        raise EyefulError(f"--since: {error}.") from None
    # What the file holds may have been edited, so it stays as it is.
    rows = [row.fields for row in read_rows(out, ())] if out.exists() else []
    cache = Cache(arguments.cache.resolve())
    hidden = (repository / ".git", cache.root, out.resolve())
    context = Context(repository, cache, choose(arguments.sandbox), Meter(cache), hidden, progress)
    miner = Miner(context, arguments.test, max(arguments.mix, 0), arguments.features)
    found, dropped = candidates.find(repository, since)
    for number, candidate in enumerate(found, start=1):
        if arguments.limit is not None and len(rows) >= arguments.limit:
            dropped["--limit was reached"] += 1
            continue
        progress(f"[{number}/{len(found)}] {candidate.commit[:10]} {one_line(candidate.title, 55)}")
        outcome = miner.examine(candidate)
        if not outcome.subject:
            progress(f"  dropped: {outcome.dropped}\n  {outcome.detail}".rstrip())
            dropped[outcome.dropped] += 1
        elif outcome.subject.id not in (row.get("id") for row in rows):
            place = {"repo": os.path.relpath(repository, out.resolve().parent)}
            rows.append({"format": FORMAT, **msgspec.to_builtins(outcome.subject), **place})
            _write(out, rows)
    say(f"{out} holds {count(len(rows), 'subject')}." if rows else "No commit made a subject.")
    for why, number in dropped.most_common():
        say(f"  dropped {number:,}: {why}")
    return 0 if rows else 1


def _write(path: Path, rows: list[dict[str, Any]]) -> None:
    values, indent = (rows, None) if path.suffix == ".jsonl" else ([rows], 1)
    write_whole(path, "".join(f"{json.dumps(each, indent=indent)}\n" for each in values).encode())
