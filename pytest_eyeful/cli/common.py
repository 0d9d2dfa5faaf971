"""What several commands share."""

import sys
from pathlib import Path

from pytest_eyeful.text import inert

LATEST = Path(".eyeful/latest")
CACHE = Path(".eyeful/cache")


def say(text: str) -> None:
    print(inert(text), flush=True)


def progress(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)
