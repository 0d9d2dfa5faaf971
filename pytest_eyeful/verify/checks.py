"""The six checks that a reproduction and its fix must pass, in order."""

import shlex
from typing import Literal

from msgspec.structs import replace

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change, Check, Finding, Repro, Suite, Verification
from pytest_eyeful.repo.edits import text_at_head
from pytest_eyeful.testruns.patches import effect_of
from pytest_eyeful.testruns.run import TestRun, run_tests
from pytest_eyeful.testruns.runners import RUNNERS, is_test_path
from pytest_eyeful.text import count, tail
from pytest_eyeful.verify import oracles

REPEATS = 5
_ONE_TEST_SECONDS = 120
_NO_SUCH_PROGRAM = (126, 127)  # a shell's exit codes

ReproStatus = Literal["passed", "failed", "failed otherwise", "did not run"]


class _Stopped(Exception):
    def __init__(self, gate: Check, why: str, run: TestRun | None = None) -> None:
        self.gate = gate
        self.output = f"{why}\n{tail(run.output) if run else ''}".strip()


class ReproChecker:
    """Runs the reproductions and fixes of one review."""

    def __init__(self, change: Change, context: Context) -> None:
        self._change, self._context = change, context
        self._suite = change.tests or Suite()
        self._seconds: dict[object, float] = {}
        self.can_run = bool(self._suite.one and change.checkout)

    @property
    def seconds(self) -> float:
        return round(sum(self._seconds.values()), 3)

    def run(self, finding: Finding) -> Finding:
        if not (repro := finding.repro):
            return finding
        if not self._seconds:  # nothing has run yet
            self._require_working_commands()
        check = replace(finding.verification or Verification(), executed=True)
        try:
            failure = self._fails_on_head(repro)
            on_base = self._one(repro, on_base=True)
            if _status(on_base, repro) == "failed":
                raise _Stopped("introduced", "It fails before the change too.", on_base)
            oracle, blocking = oracles.grade(
                repro, self._change, failure.output, on_base.exit_code == 0
            )
            check = replace(check, oracle=oracle, blocking=blocking, output=tail(failure.output))
            self._breaks_nothing(self._passes_with(finding.fix, repro, failure))
        except _Stopped as stop:
            check = replace(check, stopped_at=stop.gate, output=stop.output)
        return replace(finding, verification=check)

    def passes_on_head(self, finding: Finding) -> bool:
        return bool(finding.repro and self._one(finding.repro).exit_code == 0)

    def _require_working_commands(self) -> None:
        """Refuse a broken test command, which would unfairly stop every finding."""
        one = self._suite.one or ""
        passing = self._probe(self._suite.all).named("passed") if self._suite.all else None
        if passing and RUNNERS[self._suite.log].selects_by_logged_name:
            self._probe(one.replace("{test}", shlex.quote(min(passing))))

    def _probe(self, command: str) -> TestRun:
        for on_base in (False, True):  # the change itself may break them all
            run = run_tests(
                self._context, self._change, command, on_base=on_base, keep_if=lambda run: run.works
            )
            if run.works:
                return run
        raise _broken(command, run)

    def _fails_on_head(self, repro: Repro) -> TestRun:
        effect = effect_of(self._context, self._change, repro.patch) if repro.patch else None
        if effect and effect.problem:
            raise _Stopped("runs", f"Its patch does not apply: {effect.problem}")
        for path in effect.paths if effect else ():
            if not is_test_path(path) and text_at_head(self._change, path) is not None:
                raise _Stopped("runs", f"Its patch edits the code under test: {path}.")
        first = self._one(repro)
        if not self._suite.all and first.exit_code in _NO_SUCH_PROGRAM:
            raise _broken(self._suite.one or "", first)
        if (status := _status(first, repro)) == "did not run":
            raise _Stopped("runs", "The test did not run.", first)
        for repeat in range(2, REPEATS + 1):
            again = self._one(repro, repeat=repeat)
            if (other := _status(again, repro)) != status:
                raise _Stopped("not_flaky", f"Run 1 {status}, and run {repeat} {other}.", again)
        if status == "failed otherwise" and not repro.fails.strip():
            why = "It fails, but claims no failure. Give text from its output as `fails`."
            raise _Stopped("fails_as_claimed", why, first)
        if status != "failed":
            raise _Stopped("fails_as_claimed", f"It {status}. The claim: {repro.fails!r}.", first)
        return first

    def _passes_with(self, fix: str | None, repro: Repro, failure: TestRun) -> str:
        if not fix:
            raise _Stopped("fail_to_pass", "There is no fix.", failure)
        effect = effect_of(self._context, self._change, fix)
        if effect.problem:
            raise _Stopped("fail_to_pass", f"The fix does not apply: {effect.problem}")
        own = effect_of(self._context, self._change, repro.patch).paths if repro.patch else ()
        for path in effect.paths:
            if path in own or effect.is_test(path):
                raise _Stopped("fail_to_pass", f"The fix edits the tests: {path}.")
            if path == repro.test.partition("::")[0]:
                raise _Stopped("fail_to_pass", f"The fix edits the test: {path}.")
        fixed = self._one(repro, fix)
        # A test that is now skipped has not passed.
        unproven = set(filter(failure.runner.is_test, failure.named("failed")))
        if fixed.exit_code != 0 or unproven - fixed.named("passed"):
            raise _Stopped("fail_to_pass", "It does not pass with the fix.", fixed)
        return fix

    def _breaks_nothing(self, fix: str) -> None:
        if not self._suite.all:
            raise _Stopped("pass_to_pass", "The subject has no command for all its tests.")
        before, after = self._run(self._suite.all, ()), self._run(self._suite.all, (fix,))
        if broken := sorted(before.named("passed") - after.named("passed")):
            why = f"The fix breaks {count(len(broken), 'test')}, such as {broken[0]}."
            raise _Stopped("pass_to_pass", why, after)
        if after.exit_code != 0 and not _fails_as_before(after, before):
            raise _Stopped("pass_to_pass", "The tests do not pass with the fix.", after)

    def _one(
        self, repro: Repro, fix: str = "", *, on_base: bool = False, repeat: int = 1
    ) -> TestRun:
        if repro.test.startswith("-") or not repro.test.isprintable() or len(repro.test) > 2000:
            return TestRun(None, "That is not the name of a test.")
        command = (self._suite.one or "").replace("{test}", shlex.quote(repro.test))
        return self._run(command, (fix, repro.patch or ""), on_base, repeat, _ONE_TEST_SECONDS)

    def _run(
        self,
        command: str,
        patches: tuple[str, ...],
        on_base: bool = False,
        repeat: int = 1,
        timeout: float | None = None,
    ) -> TestRun:
        context, change = self._context, self._change
        run = run_tests(
            context, change, command, patches, on_base=on_base, repeat=repeat, timeout=timeout
        )
        self._seconds[command, patches, on_base, repeat] = run.seconds
        return run


def _broken(command: str, run: TestRun) -> EyefulError:
    return EyefulError(
        f"The subject's test command does not work: {command}\n"
        f"Fix it, or install what it needs. It said:\n{tail(run.output, 800)}"
    )


def _fails_as_before(after: TestRun, before: TestRun) -> bool:
    """Compare the logs. A command may also run tests that its log does not name."""
    if after.found_no_tests:
        return before.found_no_tests
    failed = after.named("failed")
    same_failures = failed and failed <= before.named("failed")
    return bool(same_failures and after.named("passed")) and after.exit_code == before.exit_code


def _status(run: TestRun, repro: Repro) -> ReproStatus:
    if run.exit_code == 0:
        return "passed"
    if run.exit_code is None:
        return "did not run"
    said = _without_echoes(run.runner.without_source(run.output), repro)
    if repro.fails.strip() and repro.fails in said:
        return "failed"
    if run.exit_code in (*run.runner.did_not_run, *_NO_SUCH_PROGRAM):
        return "did not run"
    return "failed otherwise"


def _without_echoes(output: str, repro: Repro) -> str:
    """Remove the test's name and source, which runners print and where the claim may stand too."""
    source = {line[1:].strip() for line in (repro.patch or "").split("\n") if line.startswith("+")}
    return "\n".join(
        line for line in output.replace(repro.test, "").split("\n") if line.strip() not in source
    )
