"""Installs what a subject's tests import. No package's own install script runs."""

import subprocess
import sys
from pathlib import Path

from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox import programs
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import count, tail


def python_with(context: Context, requirements: tuple[str, ...]) -> str:
    """The interpreter of an environment that holds exactly these wheels."""

    def install(folder: Path) -> bool:
        context.say(f"installing {count(len(requirements), 'test requirement')}")
        pip = ("-m", "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:")
        _run(sys.executable, "-m", "venv", str(folder))
        _run(str(folder / "bin/python"), *pip, *requirements)
        return True

    key = digest(requirements, sys.base_prefix, sys.version, str(context.cache.root))
    return str(context.cache.build("environments", key, bool, install)[0] / "bin/python")


def node_modules(context: Context, requirements: tuple[str, ...]) -> Path:
    """A folder with these npm packages, and those that they need."""

    def install(folder: Path) -> bool:
        npm = str(programs.find("npm", context.root).path)
        context.say(f"installing {count(len(requirements), 'test requirement')}")
        options = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock")
        _run(npm, "install", "--prefix", str(folder), *options, "--", *requirements)
        return True

    key = digest("npm", requirements)
    return context.cache.build("environments", key, bool, install)[0] / "node_modules"


def _run(*argv: str) -> None:
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        raise EyefulError(f"Cannot install the tests' requirements:\n{tail(done.stderr)}")
