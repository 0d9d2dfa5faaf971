"""What several commands share."""

from argparse import ArgumentParser
from pathlib import Path

from pytest_eyeful.text import escape_controls

LATEST = Path(".eyeful/latest")
CACHE = Path(".eyeful/cache")


def say(text: str) -> None:
    print(escape_controls(text), flush=True)


def add_cache_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cache", type=Path, default=CACHE, metavar="DIR", help=f"default: {CACHE}"
    )
