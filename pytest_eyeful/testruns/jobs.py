"""What a test command is given in the sandbox."""

import contextlib
import os
import shlex
from pathlib import Path

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Suite
from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.policy import Policy
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.testruns import environments, toolchains
from pytest_eyeful.testruns.runners import RUNNERS

IMAGE_CHECKOUT = "/testbed"
SETUP_FAILED = "The set-up command failed."


def job_for(
    context: Context, suite: Suite, command: str, scratch: Path, checkout: Path, timeout: float
) -> Job:
    setup = suite.setup and f"{{ {suite.setup}\n}} || {{ echo '{SETUP_FAILED}' >&2; exit 126; }}\n"
    script = (setup or "") + command
    if suite.image:
        env = {**RUNNERS[suite.log].env, **suite.env}
        mounts = {IMAGE_CHECKOUT: checkout}
        argv, cwd = ("bash", "-c", script), Path(IMAGE_CHECKOUT)
        return Job(argv, scratch, cwd, env, timeout=timeout, image=suite.image, mounts=mounts)
    used = [python_for(context, suite), *_other_programs(suite, command, context.root)]
    env = variables_for(suite, checkout) | {"PATH": programs.search_path(used)}
    read = [*_named_files(suite), *(path for program in used for path in program.read)]
    if suite.requirements and RUNNERS[suite.log].installer == "npm":
        read.append(environments.node_modules(context, suite.requirements))
        (scratch / "node_modules").symlink_to(read[-1])  # Node looks in a checkout's parents
    if suite.node_modules:
        read.append(Path(suite.node_modules))
        toolchains.link_node_modules(read[-1], checkout)
        env["PATH"] = f"{checkout}/node_modules/.bin{os.pathsep}{env['PATH']}"
    hidden = (*context.answers, context.root, *used[0].shipped_answers)
    policy = Policy(tuple(read), hidden, used[0].import_folders)
    job = Job(("/bin/sh", "-c", script), scratch, checkout, env, policy, timeout)
    if "mvn" in _words(suite.all or suite.one):
        job = toolchains.with_maven(context, job)
    return toolchains.with_go(context, job, command) if suite.log == "go" else job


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


def lent_versions(context: Context, suite: Suite) -> list[int]:
    """When each thing that the user lends to the tests last changed."""
    lent = [*_named_files(suite), *([Path(suite.node_modules)] if suite.node_modules else [])]
    if suite.log == "go" and not suite.image:
        lent.append(programs.find("go", context.root).path)
    return [path.stat().st_mtime_ns for path in lent if path.exists()]


def _other_programs(suite: Suite, command: str, root: Path) -> list[programs.Program]:
    """Those that the commands start with, such as npm, where the host has them."""
    names = [*_words(toolchains.CD.sub("", command))[:1], *_words(suite.setup)[:1]]
    names += ["node"] * bool(suite.node_modules) + ["go"] * (suite.log == "go")
    found = []
    for name in names:
        if name.startswith("/") or not ("/" in name or name.startswith("python")):
            with contextlib.suppress(EyefulError):
                found.append(programs.find(name, root))
    return found


def _named_files(suite: Suite) -> list[Path]:
    """Such as a set-up script. The command that runs is not searched: it may quote a reviewer."""
    words = (word for each in (suite.setup, suite.one, suite.all) for word in _words(each))
    return [Path(word) for word in words if word.startswith("/") and os.path.isfile(word)]


def _words(command: str | None) -> list[str]:
    try:
        return shlex.split(command or "")
    except ValueError:
        return []
