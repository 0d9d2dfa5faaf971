"""Runs a subject's tests in the sandbox."""

import dataclasses
import functools
import os
import platform
import shlex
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
from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.policy import Policy
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.store.files import digest
from pytest_eyeful.testruns import environments
from pytest_eyeful.testruns.runners import RUNNERS
from pytest_eyeful.testruns.runners.protocol import Result, Results, Runner
from pytest_eyeful.text import count, tail

TIMEOUT = 600
IMAGE_CHECKOUT = "/testbed"


class TestRun(Struct, frozen=True):
    __test__ = False

    exit_code: int | None
    """None where it did not finish, or a patch did not apply."""
    output: str
    results: Results = {}
    seconds: float = 0.0
    log: str = "pytest"

    @property
    def runner(self) -> Runner:
        return RUNNERS[self.log]

    @property
    def found_no_tests(self) -> bool:
        code = self.exit_code
        return code is not None and self.runner.found_no_tests(code, self.output)

    def named(self, result: Result) -> set[str]:
        return {name for name, found in self.results.items() if found == result}

    @property
    def works(self) -> bool:
        """Whether the command itself is sound."""
        return self.exit_code == 0 or self.found_no_tests or bool(self.named("passed"))

    def unmet(self, hidden: HiddenTests) -> list[str]:
        """The listed tests that did not succeed, by SWE-bench's rule."""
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
    setting = (suite, surroundings(context))
    key = digest(change.base if on_base else change.head, command, patches, repeat, setting)
    with context.cache.lock("tests", key):
        if context.fresh:
            _forget_once_a_run(context, key)
        if (found := context.cache.get("tests", key, TestRun)) and keep_if(found):
            return found
        run = _run(context, change, command, patches, on_base, timeout or TIMEOUT)
        if run.exit_code is not None and keep_if(run):
            context.cache.put("tests", key, run)
        return run


def _forget_once_a_run(context: Context, key: str) -> None:
    if context.cache.get("fresh-tests", key, str) != context.meter.run_id:
        context.cache.put("tests", key, None)
        context.cache.put("fresh-tests", key, context.meter.run_id)


def surroundings(context: Context) -> object:
    """All that a test's result depends on, beyond the subject."""
    return context.sandbox.kind, platform.python_version(), _installed_packages()


def passing_on_base(context: Context, change: Change, hidden: HiddenTests) -> TestRun:
    """A run on base in which the listed tests succeed. No other is cached."""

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
        raise EyefulError(
            f"On its head, {count(len(differing), 'test')} did not end as listed, "
            f"such as {differing[0]}:\n{tail(on_head.output)}"
        )
    return hidden


def _run(
    context: Context,
    change: Change,
    command: str,
    patches: Sequence[str],
    on_base: bool,
    timeout: float,
) -> TestRun:
    suite = change.tests or Suite()
    with working_copy(change) as (scratch, checkout):
        if on_base:
            git.run(checkout, "reset", "--hard", "--quiet", change.base)
        try:
            for patch in filter(None, patches):
                git.apply(checkout, patch)
        except git.GitError as error:
            return TestRun(None, f"The patch does not apply: {error}")
        job = _job(context, suite, command, scratch, checkout)
        outcome = context.sandbox.run(dataclasses.replace(job, timeout=timeout))
    log = f"{outcome.stdout}\n{outcome.stderr}".replace(str(scratch), "")
    if outcome.stopped:
        return TestRun(
            None, f"{tail(log, 8000)}\nThe tests {outcome.stopped}.", {}, outcome.seconds
        )
    results = RUNNERS[suite.log].results(log)
    return TestRun(outcome.exit_code, tail(log, 8000), results, outcome.seconds, suite.log)


def _job(context: Context, suite: Suite, command: str, scratch: Path, checkout: Path) -> Job:
    if suite.image:
        env = {**RUNNERS[suite.log].env, **suite.env}
        mounts = {IMAGE_CHECKOUT: checkout}
        argv = ("bash", "-c", command)
        cwd = Path(IMAGE_CHECKOUT)
        return Job(argv, scratch, cwd, env, image=suite.image, mounts=mounts)
    modules = []
    if suite.requirements and RUNNERS[suite.log].installer == "npm":
        modules = [environments.node_modules(context, suite.requirements)]
        (scratch / "node_modules").symlink_to(modules[0])  # Node looks in a checkout's parents
    used = [python_for(context, suite), *_other_programs(command, context.root)]
    env = variables_for(suite, checkout) | {"PATH": programs.search_path(used)}
    policy = Policy(
        read=(*modules, *(path for program in used for path in program.read)),
        hidden=(*context.answers, context.root, *used[0].shipped_answers),
        listed=used[0].import_folders,
    )
    return Job(("/bin/sh", "-c", command), scratch, checkout, env, policy)


def python_for(context: Context, suite: Suite) -> programs.Program:
    if suite.requirements is None or RUNNERS[suite.log].installer == "npm":
        return programs.find("python", context.root)
    return programs.find(environments.python_with(context, suite.requirements), context.root)


def variables_for(suite: Suite, checkout: Path) -> dict[str, str]:
    env = {**RUNNERS[suite.log].env, **suite.env}
    if "PYTHONPATH" in env:  # tests may change folder
        folders = env["PYTHONPATH"].split(os.pathsep)
        env["PYTHONPATH"] = os.pathsep.join(str(checkout / folder) for folder in folders)
    return env


def _other_programs(command: str, root: Path) -> list[programs.Program]:
    """The program that the command starts with, such as npm, where the host has it."""
    try:
        first = shlex.split(command)[0]
        return [] if "/" in first or first.startswith("python") else [programs.find(first, root)]
    except (EyefulError, ValueError, IndexError):
        return []


@functools.cache
def _installed_packages() -> list[str]:
    """Installing what a test lacked must not leave its failure in the cache."""
    sites = (Path(folder) for folder in sys.path if folder.endswith("-packages"))
    return sorted(package.name for site in sites for package in site.glob("*.dist-info"))
