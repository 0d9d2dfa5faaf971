"""Django's own runner, at verbosity 2."""

import re
from collections.abc import Iterable

from pytest_eyeful.testruns.runners.protocol import Runner, TestStatus, TestStatuses

_TEST = re.compile(r"(test\w*) \(([\w.]+?)(?:\.\1)?\)")
_RESULTS: dict[str, TestStatus] = {
    "ok": "passed",
    "OK": "passed",
    "expected failure": "passed",
    "FAIL": "failed",
    "ERROR": "failed",
    "unexpected success": "failed",
}


def _parse_log(log: str) -> Iterable[tuple[str, TestStatus]]:
    """Read the results. A test with a docstring goes by its first line as well as by its name."""
    names: list[str] = []
    for line in log.splitlines():
        label, dots, said = line.strip().rpartition(" ... ")
        if not dots and line.rstrip().endswith(" ..."):
            label, dots, said = line.strip().removesuffix(" ..."), " ... ", ""
        if failed := re.match(rf"(?:FAIL|ERROR): {_TEST.pattern}", line):
            yield f"{failed[1]} ({failed[2]})", "failed"
        elif test := _TEST.match(line.strip()):
            names = [f"{test[1]} ({test[2]})"]
        elif dots and len(names) == 1:
            names.append(label)
        result = "skipped" if said.startswith("skipped") else _RESULTS.get(said)
        if result:
            yield from ((name, result) for name in names)
            names = []


def _result_of(test: str, results: TestStatuses) -> TestStatus | None:
    """Look up a test, whose name repeats its method from Python 3.11 on."""
    named = _TEST.fullmatch(test)
    return results.get(f"{named[1]} ({named[2]})" if named else test)


DJANGO = Runner(
    parse_log=_parse_log, own_files=r"tests\.py", did_not_run=(2,), result_of=_result_of
)
