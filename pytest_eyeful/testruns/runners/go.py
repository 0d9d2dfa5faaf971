"""go test."""

import re
from collections.abc import Iterable

from pytest_eyeful.testruns.runners.protocol import Logged, Runner, TestStatus

_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_RESULT = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \(")
_PACKAGE = re.compile(r"(ok  |FAIL)\t(?:\S*?/)??([^\s/]+)(?:/v\d+)?(?:\s.*|$)")
_RESULTS: dict[str, TestStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def _parse_log(log: str) -> Iterable[Logged]:
    """Name each test by its package's last name and its own, such as cart.TestTotal."""
    results: dict[str, TestStatus] = {}
    said: dict[str, list[str]] = {}
    running = ""
    for line in log.split("\n"):
        if started := _RUNNING.match(line):
            running = started[1]
            results.setdefault(running, "failed")  # which stands if the process dies in it
        elif ended := _RESULT.match(line):
            results[ended[2]] = _RESULTS[ended[1]]
        elif package := _PACKAGE.match(line):
            for name, result in results.items():
                yield Logged(f"{package[2]}.{name}", result, "\n".join(said.get(name, ())))
            if package[1] == "FAIL" and "failed" not in results.values():
                yield Logged(package[2], "failed")
            results, said = {}, {}
        elif line.startswith(("    ", "panic: ", "fatal error: ")):
            said.setdefault(running, []).append(re.sub(r"^\s+(\S+\.go:\d+: ?)?", "", line))


GO = Runner(
    parse_log=_parse_log,
    own_files=r"testdata/.*",
    # vet would fail old code for what a newer Go has learned to dislike.
    env={"GOFLAGS": "-v -vet=off -count=1 -buildvcs=false", "GOPROXY": "off"},
    is_test=lambda name: bool(re.search(r"\.(Test|Example|Fuzz)", name)),
)
