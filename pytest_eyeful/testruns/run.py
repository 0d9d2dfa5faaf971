"""Runs a subject's tests in the sandbox."""

import functools
import platform
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change, HiddenTests, Suite
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import working_copy
from pytest_eyeful.sandbox.protocol import MEBIBYTE
from pytest_eyeful.sandbox.scratch import read_left_file
from pytest_eyeful.store.files import digest
from pytest_eyeful.testruns.jobs import job_for, lent_versions
from pytest_eyeful.testruns.runners import RUNNERS
from pytest_eyeful.testruns.runners.protocol import Runner, TestStatus, TestStatuses
from pytest_eyeful.text import count, tail, without_colour

TIMEOUT = 600
_LARGEST_REPORT = 64 * MEBIBYTE
_LONGEST_FAILURE = 600


class TestRun(Struct, frozen=True):
    __test__ = False

    exit_code: int | None
    """None where it did not finish, or a patch did not apply."""
    output: str
    results: TestStatuses = {}
    seconds: float = 0.0
    log: str = "pytest"
    failures: dict[str, str] = {}
    """What each failed test said."""

    @property
    def runner(self) -> Runner:
        return RUNNERS[self.log]

    @property
    def found_no_tests(self) -> bool:
        code = self.exit_code
        return code is not None and self.runner.found_no_tests(code, self.output)

    def named(self, result: TestStatus) -> set[str]:
        return {name for name, found in self.results.items() if found == result}

    @property
    def works(self) -> bool:
        """Tell whether the command itself is sound."""
        return self.exit_code == 0 or self.found_no_tests or bool(self.named("passed"))

    def unmet(self, hidden: HiddenTests) -> list[str]:
        """Return the listed tests that did not succeed, by SWE-bench's rule."""
        results = self.results if self.exit_code == 0 or self.named("failed") else {}
        return [
            test
            for tests, enough in (
                (hidden.fail_to_pass, ("passed",)),
                (hidden.pass_to_pass, ("passed", "skipped")),
            )
            for test in tests
            if self.runner.result_of(test, results) not in enough
        ]


class Unapplied(TestRun, frozen=True):
    """No test ran, because a patch did not apply."""


def run_tests(
    context: Context,
    change: Change,
    command: str,
    patches: Sequence[str] = (),
    *,
    on_base: bool = False,
    repeat: int = 1,
    timeout: float | None = None,
    keep_if: Callable[[TestRun], bool] = lambda run: True,
) -> TestRun:
    """Run `command` on a fresh head, or base, with `patches` applied. Cached by content.

    A run that `keep_if` refuses is not cached, since the user may fix its surroundings.
    """
    suite = change.tests or Suite()
    setting = (suite, surroundings(context, suite))
    key = digest(change.base if on_base else change.head, command, patches, repeat, setting)
    with context.cache.lock("tests", key):
        if context.fresh and context.cache.get("fresh-tests", key, str) != context.meter.run_id:
            context.cache.put("tests", key, None)  # It is forgotten once in each run.
            context.cache.put("fresh-tests", key, context.meter.run_id)
        if (found := context.cache.get("tests", key, TestRun)) and keep_if(found):
            return found
        run = run_anew(context, change, command, patches, on_base, timeout or TIMEOUT)
        run = replace(run, output=tail(run.output, 8000))
        if run.exit_code is not None and keep_if(run):
            context.cache.put("tests", key, run)
        return run


def surroundings(context: Context, suite: Suite) -> object:
    """Return all that a test's result depends on, beyond the subject."""
    lent = lent_versions(context, suite)
    return context.sandbox.kind, platform.python_version(), _installed_packages(), *lent


def passing_on_base(context: Context, change: Change, hidden: HiddenTests) -> TestRun:
    """Return a run on base in which the listed tests succeed. No other is cached."""

    def passes(run: TestRun) -> bool:
        return bool(run.results) and not run.unmet(hidden)

    run = run_tests(context, change, hidden.command, [hidden.patch], on_base=True, keep_if=passes)
    if not passes(run):
        cause = next(iter(run.unmet(hidden)), "none ran")
        raise EyefulError(f"Its tests do not pass on its base ({cause}):\n{tail(run.output)}")
    return run


def check_both_states(
    context: Context, change: Change, hidden: HiddenTests, *, as_listed: bool = False
) -> HiddenTests:
    """Prove that the tests tell base from head. Unless listed, all that passes must stay so."""
    on_base = passing_on_base(context, change, hidden)
    if not hidden.pass_to_pass and not as_listed:
        others = on_base.named("passed") - set(hidden.fail_to_pass)
        hidden = replace(hidden, pass_to_pass=tuple(sorted(others)))
    on_head = run_tests(context, change, hidden.command, [hidden.patch])
    if on_head.exit_code is None:
        raise EyefulError(f"Its tests did not finish on its head:\n{tail(on_head.output)}")
    if differing := sorted(set(on_head.unmet(hidden)) ^ set(hidden.fail_to_pass)):
        raise _not_as_listed(differing, on_head)
    return hidden


def check_on_head(context: Context, change: Change, hidden: HiddenTests) -> HiddenTests:
    """Prove that the tests end as listed on head. Base may lack the code that they call."""

    def differing(run: TestRun) -> list[str]:
        not_failed = set(hidden.fail_to_pass) - run.named("failed")
        return sorted(not_failed | set(run.unmet(hidden)) - set(hidden.fail_to_pass))

    run = run_tests(
        context, change, hidden.command, [hidden.patch], keep_if=lambda run: not differing(run)
    )
    if tests := differing(run):
        raise _not_as_listed(tests, run)
    return hidden


def _not_as_listed(tests: list[str], run: TestRun) -> EyefulError:
    return EyefulError(
        f"On its head, {count(len(tests), 'test')} did not end as listed, "
        f"such as {tests[0]}:\n{tail(run.output)}"
    )


def run_anew(
    context: Context,
    change: Change,
    command: str,
    patches: Sequence[str] = (),
    on_base: bool = False,
    timeout: float = TIMEOUT,
) -> TestRun:
    """Run the tests with no cache, and keep all of the output."""
    suite = change.tests or Suite()
    runner = RUNNERS[suite.log]
    with working_copy(change) as (scratch, checkout):
        if on_base:
            git.run(checkout, "reset", "--hard", "--quiet", change.base)
        try:
            for patch in filter(None, patches):
                git.apply(checkout, patch)
        except git.GitError as error:
            return Unapplied(None, f"The patch does not apply: {error}")
        before = _stamps(checkout, runner.reports)
        outcome = context.sandbox.run(job_for(context, suite, command, scratch, checkout, timeout))
        written = sorted(_stamps(checkout, runner.reports) - before)
        reports = [read_left_file(path, scratch, _LARGEST_REPORT) or b"" for path, _ in written]
    log = without_colour(f"{outcome.stdout}\n{outcome.stderr}").replace(str(scratch), "")
    if outcome.stopped:
        return TestRun(None, f"{log}\nThe tests {outcome.stopped}.", {}, outcome.seconds)
    texts = (each.decode("utf-8-sig", "replace").replace(f"{checkout}/", "") for each in reports)
    tests = runner.read(*texts) if runner.reports else runner.read(log)
    failures = {t.name: t.failure.strip()[:_LONGEST_FAILURE] for t in tests if t.result == "failed"}
    log += "".join(f"\n{said}" for said in failures.values() if runner.reports and said not in log)
    results = {test.name: test.result for test in tests}
    return TestRun(outcome.exit_code, log, results, outcome.seconds, suite.log, failures)


def _stamps(checkout: Path, pattern: str | None) -> set[tuple[Path, int]]:
    """Stamp the reports, since one that was there before the run is not of the run."""
    files = checkout.rglob(pattern) if pattern else ()
    return {(file, file.lstat().st_mtime_ns) for file in files}


@functools.cache
def _installed_packages() -> list[str]:
    """List the packages, so that installing what a test lacked retires its cached failure."""
    sites = (Path(folder) for folder in sys.path if folder.endswith("-packages"))
    return sorted(package.name for site in sites for package in site.glob("*.dist-info"))
