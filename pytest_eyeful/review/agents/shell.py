"""Gives an agent a shell in which it can search and run the code under review."""

import contextlib
import os
import shlex
from dataclasses import replace
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Suite
from pytest_eyeful.review.launch import Launch
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.policy import SHELL_FILES
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.testruns.jobs import python_for, variables_for

_SOURCE_FOLDERS = (".", "src", "lib")


def with_shell(job: Job, launch: Launch, request: Request) -> Job:
    """The launch's policy hides answers, and copies of the changed code, from the new programs."""
    change, context = request.change, request.context
    suite = change.tests if change.tests and not change.tests.image else Suite()
    used = [python_for(context, suite), *launch.programs]
    with contextlib.suppress(EyefulError):
        used.append(programs.find("rg", context.root))
    policy = replace(launch, programs=tuple(used)).policy(change, context)

    # An import must find the checkout's copy first, since a look at a hidden one excludes.
    env = variables_for(suite, job.cwd)
    sources = (str(job.cwd / name) for name in _SOURCE_FOLDERS if (job.cwd / name).is_dir())
    env.setdefault("PYTHONPATH", os.pathsep.join(sources))
    env |= {"SHELL": "/bin/bash", **job.env}
    if env["PATH"] == launch.env["PATH"]:
        # Where Python is the system's, its folder must not hide the agent's own Node.js.
        folders = programs.search_path(used).split(os.pathsep)
        env["PATH"] = os.pathsep.join(sorted(folders, key=programs.SYSTEM_PATH.__contains__))
    # /etc/profile resets PATH in a login shell.
    Path(job.scratch, "home/.profile").write_text(f"export PATH={shlex.quote(env['PATH'])}\n")
    return replace(job, env=env, policy=replace(policy, read=(*policy.read, *SHELL_FILES)))
