"""Finds how a repository's tests run, and checks that they do before mining starts."""

import contextlib
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import scratch_builder
from pytest_eyeful.store.files import write_whole
from pytest_eyeful.subjects.mining import frameworks
from pytest_eyeful.subjects.mining.candidates import Candidate
from pytest_eyeful.subjects.mining.frameworks import JUNIT, PYTEST
from pytest_eyeful.subjects.mining.harness import Dropped, Harness, first_error
from pytest_eyeful.testruns.jobs import SETUP_FAILED
from pytest_eyeful.testruns.run import TestRun, run_anew
from pytest_eyeful.text import one_line

_TRIES = 3
_RULE = r"[=!_⎯-]{6,}"
_LINES_AROUND = 4
_WHAT_TO_INSTALL = {
    "pytest": "Install the project's test dependencies in the environment that runs pytest-eyeful",
    "go": "Run `go mod download` in the repository",
}


def working_harness(
    context: Context,
    candidates: Sequence[Candidate],
    test: str | None,
    setup: str | None,
    log: Path,
) -> Harness:
    """The first way under which a test of one of the newest candidates passes."""
    ways = _ways(context.root, candidates, test, setup)
    own = [each for each in candidates if ways[0].modules(each.tested_in.tests)] or candidates
    failures = []
    for candidate in sorted(own, key=lambda each: -each.fix.written)[:_TRIES]:
        for harness in ways:
            with contextlib.suppress(Dropped), scratch_builder() as builder:
                tree = builder.take(context.root, candidate.tested_in.id)
                change = builder.to_test(tree, harness.suite(builder.files(tree)))
                command = harness.command_for(candidate.tested_in.tests)
                if (run := run_anew(context, change, command)).named("passed"):
                    return harness
                failures.append((harness, f"{candidate.tested_in.id[:10]}: {command}", run))
    if not failures:
        raise EyefulError(f"No commit changes a test of {ways[0].framework.name}. Check --test.")
    write_whole(log, "\n\n".join(f"{what}\n{run.output}" for _, what, run in failures).encode())
    raise _do_not_run(*failures[0], log)


def _ways(
    repository: Path, candidates: Sequence[Candidate], test: str | None, setup: str | None
) -> list[Harness]:
    package_json = ""
    with contextlib.suppress(git.GitError):
        package_json = git.git(repository, "cat-file", "blob", "HEAD:package.json", theirs=True)
    detected = frameworks.detect((p for c in candidates for p in c.tested_in.tests), package_json)
    if not test and not detected:
        raise EyefulError(
            "No tests of pytest, go test, node --test, Vitest, Jest or Mocha were found. "
            "Pass --test with a command that writes JUnit XML into the checkout."
        )
    if test:
        likely = frameworks.named_in(test) or (detected[0] if detected else PYTEST)
        ways = [(likely, likely.with_options(test)), (JUNIT, test)]
        if "junit" in test.lower() or ".xml" in test:
            ways.reverse()
    elif detected:
        ways = [(detected[0], detected[0].with_options(detected[1]))]
    installed = repository / "node_modules"
    lent = str(installed) if installed.is_dir() else None
    return [
        Harness(framework, command, setup, lent if framework.log in ("junit", "jest") else None)
        for framework, command in ways
    ]


def _do_not_run(harness: Harness, what: str, run: TestRun, log: Path) -> EyefulError:
    error = first_error(run.output)
    lines = [line for line in run.output.split("\n") if line.strip()]
    at = next((index for index, line in enumerate(lines) if error in line), 0)
    around = lines[max(at - _LINES_AROUND, 0) : at + _LINES_AROUND + 1]
    install = _WHAT_TO_INSTALL.get(
        harness.framework.log,
        "Install what they need: for Node.js, run `npm ci` in the repository",
    )
    advice = f"{install}. If they need a generated file, pass --setup with a command that makes it."
    if SETUP_FAILED in run.output:
        advice = f"--setup runs in a fresh checkout, with no network. {install}."
    elif run.exit_code == 0:
        advice = "The command reported no test. It must write JUnit XML to a file in the checkout."
    return EyefulError(
        "\n".join(
            [
                f"The tests do not run: {one_line(error, 300)}",
                f"At {what}",
                *(f"  {one_line(re.sub(_RULE, ' ', line), 300)}" for line in around),
                textwrap.fill(advice, 79, break_on_hyphens=False),
                f"The whole log is in {log}",
            ]
        )
    )
