"""pytest."""

import re
from collections.abc import Iterable

from pytest_eyeful.testruns.runners.protocol import Logged, Runner, TestStatus, TestStatuses

_SUMMARY = re.compile(r"(?m)^=+ short test summary info =+$")
_LINE = re.compile(r"(PASSED|XFAIL|XPASS|FAILED|ERROR) (.+)")
_SUBTEST = re.compile(r"SUBFAIL(?:ED)?.*?[\])] (\S+\.py::.+)")
_ID = re.compile(r"([^\[]+?(?:\[.*?\])?)(?: - (.*))?")
_NOTHING_RAN = re.compile(r"(no tests ran|\d+ (deselected|skipped|warnings?))\S* in \d+\.\d+s")
_PATH_PARAMETER = re.compile(r"\[/[^/*][^*]*/(?=[^/*]*\]$)")


def _parse_log(log: str) -> Iterable[Logged]:
    # Only the last summary is pytest's own: tests can print anything before it.
    *before, summary = _SUMMARY.split(log)
    for line in summary.split("\n") if before else ():
        if subtest := _SUBTEST.fullmatch(line):
            line = f"FAILED {subtest[1]}"
        if found := _LINE.fullmatch(line):
            word, rest = found.groups()
            named = None if word == "PASSED" else _ID.fullmatch(rest)
            result: TestStatus = "failed" if word in ("FAILED", "ERROR") else "passed"
            yield Logged(named[1], result, named[2] or "") if named else Logged(rest, result)


def _result_of(test: str, results: TestStatuses) -> TestStatus | None:
    """Look up an id that SWE-bench cut at a space or shortened. All matches must agree."""
    if test in results:
        return results[test]
    cut_short = test.count("[") > test.count("]")
    found = {
        result
        for name, result in results.items()
        if (cut_short and name.startswith(test)) or _PATH_PARAMETER.sub("[/", name) == test
    }
    return found.pop() if len(found) == 1 else None


def _found_no_tests(exit_code: int, log: str) -> bool:
    """Check the log too: this is the default runner, and mocha exits with 5 for five failures."""
    return exit_code == 5 and bool(_NOTHING_RAN.search(log))


def _without_source(log: str) -> str:
    if "\nE   " not in log:
        return log
    return "\n".join(line for line in log.split("\n") if not line.startswith(("    ", ">")))


PYTEST = Runner(
    parse_log=_parse_log,
    own_files=r"conftest\.py|\.?pytest\.(ini|toml|py)|tox\.ini|(site|user)customize\.py",
    # Every test is listed in the summary, and ids are not cut to fit a terminal.
    env={"PYTEST_ADDOPTS": "-rA", "COLUMNS": "200"},
    did_not_run=(2, 3, 4, 5),
    found_no_tests=_found_no_tests,
    result_of=_result_of,
    selects_by_logged_name=True,
    is_test=lambda name: not name.endswith(".py"),
    without_source=_without_source,
)
