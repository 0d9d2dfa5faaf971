"""What several commands share."""

import textwrap
from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path

from pytest_eyeful.errors import EyefulError, Unreadable
from pytest_eyeful.store import dates
from pytest_eyeful.text import escape_controls

LATEST = Path(".eyeful/latest")
CACHE = Path(".eyeful/cache")


def say(text: str) -> None:
    print(escape_controls(text), flush=True)


def paragraph(text: str, lead: str = "") -> str:
    """Fill the lines of a terminal. Paths and options stay whole, so that they can be copied."""
    wrapper = textwrap.TextWrapper(79, lead, " " * len(lead), break_long_words=False)
    wrapper.break_on_hyphens = False
    return wrapper.fill(text)


def read_since(written: str | None) -> datetime | None:
    try:
        return dates.read(written) if written else None
    except Unreadable as error:
        raise EyefulError(f"--since: {error}.") from None


def add_cache_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cache", type=Path, default=CACHE, metavar="DIR", help=f"default: {CACHE}"
    )
