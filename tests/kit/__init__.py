"""What the tests build with. Only `kit.records` may import the package's internals."""

import hashlib
import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IN_FULL = bool(os.environ.get("EYEFUL_TEST_IN_FULL"))
BUG = "The total ignores the discount when the basket is empty"


def needs(present, reason):
    """Skip without it, except in CI, where a skip would be a false green."""
    if not present:
        (pytest.fail if os.environ.get("EYEFUL_TEST_EVERYTHING") else pytest.skip)(reason)
    return present


def digest(*parts):
    """The formula of stored keys, written out again so that a change to it fails a test."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
