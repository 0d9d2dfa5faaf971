"""Reviewers that read only the shape of a diff. Standalone: it runs in the sandbox.

Usage: controls.py every-hunk|most-deleted|ruff DIFF [RUFF ARGUMENT...]
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from unidiff.patch import Hunk, PatchedFile, PatchSet

_OPPOSITE = {"+": "-", "-": "+"}


def path_of(file: PatchedFile) -> str:
    """git quotes an unusual name, with C's escapes."""
    if not file.path.startswith('"'):
        return file.path
    return file.path[1:-1].encode().decode("unicode_escape").encode("latin-1").decode()


def changed_lines(hunk: Hunk) -> list[int]:
    """Lines of head that were added, or that follow a removal."""
    lines, position = [], hunk.target_start
    for line in hunk:
        if line.is_added or line.is_removed:
            lines.append(max(position, 1))
        position += line.is_added or line.is_context
    return lines


def undoing(file: PatchedFile, hunk: Hunk) -> str:
    """A patch against head that takes back this hunk alone."""
    old = (
        "/dev/null" if file.target_file == "/dev/null" else file.target_file.replace("b/", "a/", 1)
    )
    new = "/dev/null" if file.source_file == "/dev/null" else file.target_file
    if old == "/dev/null":
        new = file.source_file.replace("a/", "b/", 1)
    start = max(hunk.target_start, 1) if hunk.source_length else 0
    header = f"@@ -{hunk.target_start},{hunk.target_length} +{start},{hunk.source_length} @@"
    body = "".join(_OPPOSITE.get(line.line_type, line.line_type) + line.value for line in hunk)
    return f"--- {old}\t\n+++ {new}\t\n{header}\n{body}"


def flag(file: PatchedFile, hunk: Hunk) -> dict[str, Any]:
    lines = changed_lines(hunk)
    return {
        "path": path_of(file),
        "line": lines[0],
        "end_line": lines[-1],
        "message": f"This hunk removes {hunk.removed} and adds {hunk.added} lines. Undo it.",
        "fix": undoing(file, hunk),
    }


def ruff(files: list[PatchedFile], command: list[str]) -> Iterator[dict[str, Any]]:
    added = {
        os.path.realpath(path): {n.target_line_no for hunk in file for n in hunk if n.is_added}
        for file in files
        if (path := path_of(file)).endswith((".py", ".pyi"))
        if os.path.isfile(path) and not os.path.islink(path)
    }
    if not added:
        return
    options = ["--isolated", "--no-cache", "--exit-zero", "--output-format", "json"]
    output = subprocess.run([*command, *options, "--", *added], stdout=subprocess.PIPE, check=True)
    for problem in json.loads(output.stdout):
        first, last = problem["location"]["row"], problem["end_location"]["row"]
        if added[problem["filename"]] & set(range(first, last + 1)):
            yield {
                "path": os.path.relpath(problem["filename"]),
                "line": first,
                "end_line": last,
                "message": problem["message"],
                "category": problem["code"],
            }


def main() -> None:
    mode, diff, *command = sys.argv[1:]
    with open(diff, encoding="utf-8", newline="\n") as text:
        files = list(PatchSet(text))
    hunks = [(file, hunk) for file in files for hunk in file]
    if mode == "most-deleted":
        hunks = sorted(hunks, key=lambda pair: -pair[1].removed)[:1]
    findings = ruff(files, command) if mode == "ruff" else (flag(*pair) for pair in hunks)
    json.dump({"findings": list(findings)}, sys.stdout)


if __name__ == "__main__":
    main()
