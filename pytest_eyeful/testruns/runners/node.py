"""Node's own test runner, tap and tape, which all write TAP."""

import re
from collections.abc import Iterable

from pytest_eyeful.testruns.runners.protocol import Runner, TestStatus

_RESULT = re.compile(r"(not )?ok \d+(?: -)? ?(.*?)(?: # (time=\S+|SKIP|TODO)\b.*)?")
_PLAN = re.compile(r"1\.\.\d+")


def _parse_log(log: str) -> Iterable[tuple[str, TestStatus]]:
    lines = log.split("\n")
    has_subtests = any(line.lstrip().startswith("# Subtest") for line in lines)
    return _by_result_lines(lines) if has_subtests else _by_comments(lines)


def _by_result_lines(lines: list[str]) -> Iterable[tuple[str, TestStatus]]:
    """Read only the outermost tests. One fails when a test within it does."""
    for line in lines:
        if found := _RESULT.fullmatch(line):
            failed, name, remark = found.groups()
            if remark in ("SKIP", "TODO"):
                yield name, "skipped"
            else:
                yield name, "failed" if failed else "passed"


def _by_comments(lines: list[str]) -> Iterable[tuple[str, TestStatus]]:
    """Read tape's log, which names a test in a comment and gives a result for each assertion."""
    running = None
    for line in lines:
        found = _RESULT.fullmatch(line)
        if running and found and found[1] and found[3] != "TODO":
            yield running, "failed"
        elif line.startswith("# ") or _PLAN.fullmatch(line):
            if running:
                yield running, "passed"
            if not line.startswith("# "):
                return
            running = None if line.startswith("# SKIP ") else line.removeprefix("# ")
    if running:  # no plan was printed, so the process died in this test
        yield running, "failed"


NODE = Runner(parse_log=_parse_log, own_files=r"test\.[cm]?js", installer="npm")
