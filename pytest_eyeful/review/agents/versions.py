"""Learns a program's version from its files, since it may run only in the sandbox."""

import functools
import json
import re

from pytest_eyeful.sandbox.programs import Program
from pytest_eyeful.store.files import file_digest


@functools.cache
def version_of(program: Program, package: str) -> str:
    """As npm or pip recorded it. A program that neither installed is known by its content."""
    for folder in program.path.resolve().parents:
        if folder.match(f"node_modules/{package}") and (folder / "package.json").is_file():
            return str(json.loads((folder / "package.json").read_bytes())["version"])
    name = re.sub(r"\W", "_", package)
    for site in program.site_folders:
        for record in site.glob(f"{name}-*.dist-info"):
            return record.stem.partition("-")[2]
    return file_digest(program.path)[:12]
