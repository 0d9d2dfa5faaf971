"""Lends a test run the user's Node.js packages, and their Go or Maven with its downloads."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox import programs
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import tail

CD = re.compile(r"^cd .+? && ")
"""The start of a command that runs the tests of one service."""
_OTHERS_PACKAGES = "{{if or .Standard (and .Module (not .Module.Main))}}{{.ImportPath}}{{end}}"
_COMPILE_DEPENDENCIES = (
    "test -f go.mod || export GO111MODULE=off; "  # a commit may be older than modules
    f"go list -e -deps -test -f '{_OTHERS_PACKAGES}' ./... | grep -v '[] []' | xargs go build"
)


def link_node_modules(installed: Path, checkout: Path) -> None:
    """The folder itself is the checkout's own, since test runners keep caches in it."""
    if not installed.is_dir():
        raise EyefulError(
            f"The tests need the packages in {installed}. Run `npm ci` in {installed.parent}."
        )
    own = checkout / "node_modules"
    if os.path.lexists(own):
        return
    own.mkdir()
    for package in installed.iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (own / package.name).symlink_to(package)


def _maven_downloads() -> Path:
    """Find the user's local repository. Their settings may hold passwords, so stay outside."""
    home = Path.home()
    with contextlib.suppress(OSError):
        settings = re.sub(r"(?s)<!--.*?-->", "", (home / ".m2/settings.xml").read_text("latin-1"))
        if named := re.search(r"<localRepository>\s*(.+?)\s*</", settings):
            return Path(named[1].replace("${user.home}", str(home)))
    return home / ".m2/repository"


def with_maven(context: Context, job: Job) -> Job:
    """Lend the variables and the folders with which Maven works offline, with no settings."""
    home = programs.find("mvn", context.root).path.resolve().parents[1]
    named = os.environ.get("JAVA_HOME")
    program = programs.find(f"{named}/bin/java" if named else "java", context.root)
    java = program.path.resolve().parents[1]
    stand_in = job.scratch / "maven"
    stand_in.mkdir()
    (stand_in / "logging").symlink_to(home / "conf/logging")
    (stand_in / "repository").symlink_to(_maven_downloads())
    options = (
        f"-Duser.home={stand_in} -Dmaven.conf={stand_in} -Dmaven.repo.local={stand_in}/repository",
        "-XX:TieredStopAtLevel=1",  # which starts faster
        # Otherwise Maven refuses what came through a mirror that those settings name.
        "-Daether.enhancedLocalRepository.trackingFilename=none",
    )
    env = {"JAVA_HOME": str(java), "MAVEN_OPTS": " ".join(options)}
    # Debian links the last two into /etc.
    own = (home / part for part in ("bin", "boot", "lib", "bin/m2.conf", "conf/logging"))
    javas = (java / part for part in ("bin", "conf", "jre", "lib", "release"))
    return _lending(job, env, (*own, *javas, _maven_downloads()))


def with_go(context: Context, job: Job, command: str) -> Job:
    """Lend Go, its modules, and links to a shared build cache, which no run can write to.

    Go would otherwise compile its standard library for every run. Nothing of the project is shared.
    """
    names, own = ("GOROOT", "GOMODCACHE"), job.scratch / "go-cache"
    go = programs.find("go", context.root).path
    done = subprocess.run([go, "env", *names], capture_output=True, text=True, cwd="/")
    if done.returncode:
        raise EyefulError(f"`go env` failed: {tail(done.stderr, 500)}")
    folders = dict(zip(names, done.stdout.splitlines(), strict=True))
    job = _lending(job, {**folders, "GOCACHE": str(own)}, map(Path, folders.values()))

    def fill(shared: Path) -> bool:
        script = "".join([*CD.findall(command), _COMPILE_DEPENDENCIES])
        context.sandbox.run(replace(job, argv=("/bin/sh", "-c", script)))
        for file in own.glob("*/*"):
            if file.is_file() and not file.is_symlink():
                (shared / file.parent.name).mkdir(exist_ok=True)
                shutil.move(file, shared / file.parent.name)
        return True

    settings = job.cwd / "go.mod"
    module = settings.read_bytes().split(b"\n")[0] if settings.is_file() else b""
    compiler = os.stat(Path(folders["GOROOT"], "bin/go")).st_mtime_ns
    shared, _ = context.cache.build("go", digest(folders, compiler, module), bool, fill)
    for file in shared.glob("*/*"):
        (own / file.parent.name).mkdir(parents=True, exist_ok=True)
        (own / file.parent.name / file.name).symlink_to(file)
    return _lending(job, {}, [shared])


def _lending(job: Job, env: Mapping[str, str], paths: Iterable[Path]) -> Job:
    policy = replace(job.policy, read=(*job.policy.read, *filter(Path.exists, paths)))
    return replace(job, env={**env, **job.env}, policy=policy)
