"""What the native sandbox adds to a review, beside a plain subprocess.

Usage: python perf/sandbox.py
"""

import statistics
import subprocess
import time
from pathlib import Path

from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.sandbox.policy import Policy
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.sandbox.scratch import scratch_space

COMMANDS = {
    "true": ("true",),
    "Python, importing json and urllib": ("python", "-c", "import json, urllib.request"),
}


def milliseconds(action):
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def measure(name, *arguments):
    program = programs.find(name, Path.cwd())
    argv = (str(program.path), *arguments)
    policy = Policy(program.read, program.shipped_answers, program.import_folders)
    with scratch_space() as scratch:
        job = Job(argv, scratch, scratch, policy=policy)
        assert Native().run(job).exit_code == 0
        actions = (lambda: subprocess.run(argv, env=job.environment()), lambda: Native().run(job))
        pairs = [list(map(milliseconds, actions)) for _ in range(50)]
    return map(statistics.median, zip(*pairs, strict=True))


if __name__ == "__main__":
    print("| Program | Plain | Sandboxed | Added |\n|---|---|---|---|")
    for label, command in COMMANDS.items():
        plain, boxed = measure(*command)
        print(f"| {label} | {plain:.0f} ms | {boxed:.0f} ms | {boxed - plain:.0f} ms |")
