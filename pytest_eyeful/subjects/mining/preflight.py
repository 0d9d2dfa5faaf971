"""Finds how a repository's tests run, and checks that they do before mining starts."""

import contextlib
import re
import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.repo import git
from pytest_eyeful.repo.checkouts import scratch_builder
from pytest_eyeful.store.files import write_whole
from pytest_eyeful.subjects.mining import frameworks
from pytest_eyeful.subjects.mining.candidates import Candidate, is_within
from pytest_eyeful.subjects.mining.frameworks import JUNIT, MAVEN, PYTEST
from pytest_eyeful.subjects.mining.harness import Harness, first_error
from pytest_eyeful.subjects.mining.outcomes import Dropped
from pytest_eyeful.testruns.jobs import SETUP_FAILED
from pytest_eyeful.testruns.run import TestRun, run_anew
from pytest_eyeful.text import one_line

_TRIES = 3
_RULE = r"[=!_⎯-]{6,}"
_LINES_AROUND = 4
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "go.mod", "package.json", "pom.xml")


def working_harness(
    context: Context,
    candidates: Sequence[Candidate],
    path: str,
    test: str | None,
    setup: str | None,
    log: Path,
) -> Harness:
    """The first way under which a test of one of the newest candidates passes."""
    service = _service(context.root, path)
    tests = [each for c in candidates for each in c.tested_in.tests if is_within(each, [service])]
    folders = dict.fromkeys([service, "."])
    ways = [way for at in folders for way in _ways(context, at, tests, test, setup)]
    if not ways:
        raise EyefulError(
            "No tests of pytest, go test, Maven, node --test, Vitest, Jest or Mocha were found. "
            "Pass --test with a command that writes JUnit XML into the checkout."
        )
    own = [each for each in candidates if ways[0].modules(each.tested_in.tests)] or candidates
    failures = []
    for candidate in sorted(own, key=lambda each: -each.fix.written)[:_TRIES]:
        for harness in ways:
            with contextlib.suppress(Dropped), scratch_builder() as builder:
                change = harness.checked_out(builder, candidate.tested_in.id)
                command = harness.command_for(candidate.tested_in.tests)
                if (run := run_anew(context, change, command)).named("passed"):
                    return harness
                failures.append((harness, f"{candidate.tested_in.id[:10]}: {command}", run))
    if not failures:
        raise EyefulError(f"No commit changes a test of {ways[0].framework.name}. Check --test.")
    write_whole(log, "\n\n".join(f"{what}\n{run.output}" for _, what, run in failures).encode())
    raise _do_not_run(*failures[0], log)


def _service(repository: Path, path: str) -> str:
    """Find the nearest folder that holds `path` and is a project of its own."""
    files = set(git.names(repository, "ls-tree", "-r", "HEAD", theirs=True))
    folders = (PurePosixPath(path), *PurePosixPath(path).parents)
    return next((str(at) for at in folders for name in _MANIFESTS if str(at / name) in files), ".")


def _ways(
    context: Context, folder: str, tests: Sequence[str], test: str | None, setup: str | None
) -> list[Harness]:
    def read(path: str) -> str:
        with contextlib.suppress(git.GitError):
            return git.git(context.root, "cat-file", "blob", f"HEAD:{path}", theirs=True)
        return ""

    detected = frameworks.detect(tests, read(str(PurePosixPath(folder, "package.json"))))
    ways = []
    if test:
        likely = frameworks.named_in(test) or (detected[0] if detected else PYTEST)
        ways = [(likely, likely.with_options(test)), (JUNIT, test)]
        if "junit" in test.lower() or ".xml" in test:
            ways.reverse()
    elif detected and detected[0] is MAVEN and f"<module>{folder.split('/')[0]}" in read("pom.xml"):
        # A module is built with those that it needs, as they were at that commit.
        ways, folder = [(MAVEN, f"{detected[1]} -am -pl {shlex.quote(folder)}")], "."
    elif detected:
        ways = [(detected[0], detected[0].with_options(detected[1]))]
    installed = (context.root / at / "node_modules" for at in (folder, "."))
    lent = next((str(each) for each in installed if each.is_dir()), None)
    return [
        Harness(context, each, run, setup, lent if each.log in ("junit", "jest") else None, folder)
        for each, run in ways
    ]


def _do_not_run(harness: Harness, what: str, run: TestRun, log: Path) -> EyefulError:
    error = first_error(run.output)
    lines = [line for line in run.output.split("\n") if line.strip()]
    at = next((index for index, line in enumerate(lines) if error in line), 0)
    around = lines[max(at - _LINES_AROUND, 0) : at + _LINES_AROUND + 1]
    install = harness.framework.how_to_install
    advice = f"{install}. If they need a generated file, pass --setup with a command that makes it."
    if harness.folder == ".":
        advice += " In a monorepo, name a service with --path."
    if SETUP_FAILED in run.output:
        advice = f"--setup runs in a fresh checkout, with no network. {install}."
    elif run.exit_code == 0:
        advice = "The command reported no test. It must write JUnit XML to a file in the checkout."
    quoted = "".join(f"  {one_line(re.sub(_RULE, ' ', line), 300)}\n" for line in around)
    return EyefulError(
        f"The tests do not run: {one_line(error, 300)}\nAt {what}\n{quoted}"
        f"{textwrap.fill(advice, 79, break_on_hyphens=False)}\nThe whole log is in {log}"
    )
