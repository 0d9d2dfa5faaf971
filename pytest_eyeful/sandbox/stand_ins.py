"""Lets a job import a library whose installed copy is hidden, by lending it the checkout's.

Any other version may differ from the checkout in the faulty function, or in the code around it.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox.programs import interpreter_of
from pytest_eyeful.sandbox.protocol import Job, Outcome, Sandbox
from pytest_eyeful.sandbox.scratch import read_left_file
from pytest_eyeful.text import one_line

_HERE = Path(__file__).parent


def run_with_stand_ins(sandbox: Sandbox, job: Job) -> Outcome:
    """Run `job` with a copy of the checkout's library. Raise if it cannot work with that."""
    if not (copies := job.policy.replaced):
        return sandbox.run(job)
    (folder := job.scratch / "libraries").mkdir()
    lend = _for_node if (copies[0] / "package.json").exists() else _for_python
    outcome = sandbox.run(lend(job, copies, folder))
    misfit = read_left_file(folder / "misfit", job.scratch, 1000)
    if misfit and outcome.exit_code and not outcome.stdout.strip():
        raise EyefulError(
            "The reviewer imports the library under review, so it got this subject's release, and "
            f"failed with {one_line(misfit.decode(errors='replace'))}. Leave the subject out with "
            "-k. Or, if its model can neither run code nor open files, give it its own copy with "
            f"read={list(map(str, copies))}."
        )
    return outcome


def _for_python(job: Job, copies: Sequence[Path], folder: Path) -> Job:
    names = {copy.name.removesuffix(".py") for copy in copies}
    sites = [copy.parent for copy in copies if copy.parent.name.endswith("-packages")]
    (code := folder / "code").mkdir()
    for path in (each for home in (".", "src", "lib") for each in (job.cwd / home).glob("*")):
        if path.name in names and path.is_dir():
            shutil.copytree(path, code / path.name, symlinks=True, dirs_exist_ok=True)
        elif path.suffix == ".py" and path.stem in names:
            shutil.copyfile(path, code / path.name, follow_symlinks=False)
        elif path.suffix == ".egg-info" and sites:
            shutil.copytree(path, folder / path.name, symlinks=True, dirs_exist_ok=True)
    # Older releases need six, which newer environments have only in vendored form.
    (spare := folder / "spare").mkdir()
    for six in sorted(each for site in sites for each in site.glob("*/*vendor*/six.py"))[-1:]:
        shutil.copy(six, spare)
    shutil.copyfile(_HERE / "stand_in_finder.py", folder / "sitecustomize.py")
    (folder / "copies").write_bytes(b"\0".join(os.fsencode(copy.resolve()) for copy in copies))
    return _appending(replace(job, argv=_heeding_variables(job.argv)), "PYTHONPATH", str(folder))


def _for_node(job: Job, copies: Sequence[Path], folder: Path) -> Job:
    shutil.copytree(job.cwd, folder / "library", True, shutil.ignore_patterns(".git"))
    loader = json.dumps(str(shutil.copy(_HERE / "stand_in_loader.cjs", folder)), ensure_ascii=False)
    # The stand-in finds its own dependencies where the copies find theirs.
    homes = (str(up / "node_modules") for copy in copies for up in (copy, *copy.parents))
    readable = dict.fromkeys(home for home in homes if job.policy.verdict(home))
    job = _appending(job, "NODE_PATH", os.pathsep.join(readable))
    return _appending(job, "NODE_OPTIONS", f"--require {loader}", " ")


def _appending(job: Job, variable: str, value: str, separator: str = os.pathsep) -> Job:
    joined = separator.join(filter(None, (job.env.get(variable), value)))
    return replace(job, env={**job.env, variable: joined})


def _heeding_variables(argv: tuple[str, ...]) -> tuple[str, ...]:
    """Drop Python's -I, or the -E that pipx writes into scripts. Both ignore PYTHONPATH."""
    program = Path(argv[0])
    with program.open("rb") as file:
        if re.match(rb"#!.*python[\d.]* -[EI]\s", file.read(512)):
            return (str(interpreter_of(program)), *argv)
    if program.name.startswith("python") and argv[1:2] in (("-E",), ("-I",)):
        # Like -I, -P keeps the checkout off the import path. Another Python may be too old for it.
        return (argv[0], *["-P"] * (argv[:2] == (sys.executable, "-I")), *argv[2:])
    return argv
