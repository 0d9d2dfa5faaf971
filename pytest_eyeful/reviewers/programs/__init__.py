"""Standalone programs, which run in the sandbox and import nothing of this package."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
