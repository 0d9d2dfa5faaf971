"""What must be known of a test framework."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Result = Literal["passed", "failed", "skipped"]
Results = dict[str, Result]

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True, kw_only=True)
class Runner:
    parse_log: Callable[[str], Iterable[tuple[str, Result]]]
    """Each test's name and result."""
    own_files: str
    """A pattern for the paths of its tests, and of the settings that could change their results."""
    env: Mapping[str, str] = field(default_factory=dict)
    installer: Literal["pip", "npm"] = "pip"
    """What installs a subject's `requirements`."""
    did_not_run: tuple[int, ...] = ()
    """Exit codes that mean that no test was run."""
    found_no_tests: Callable[[int, str], bool] = lambda exit_code, log: False
    """Whether an exit code and a log are those of a sound command in a project without tests."""
    result_of: Callable[[str, Results], Result | None] = lambda test, results: results.get(test)
    """Looks up a test as a dataset spells it."""
    selects_by_logged_name: bool = False
    """Whether a name from its log can stand for `{test}` in a command."""
    is_test: Callable[[str], bool] = lambda name: True
    """False for a name in its log that is no test, such as a module that did not load."""
    without_source: Callable[[str], str] = lambda log: log
    """Its log, less the source code that it quotes."""

    def results(self, log: str) -> Results:
        """Where a name stands twice, a failure wins."""
        results: Results = {}
        for name, result in self.parse_log(_COLOUR.sub("", log)):
            if results.get(name) != "failed":
                results[name] = result
        return results
