"""Runs a program's entry point in this process, which saves a second of imports each time."""

import contextlib
import contextvars
import importlib
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock


def run_in_process(main, argv, cwd=None, env=()):
    """As `subprocess.run` would. `main` returns its exit status, or raises SystemExit.

    pytester's own in-process run unloads every module that the run imported, and numpy and scipy
    cannot be loaded twice. This unloads only the modules of the working folder.
    """
    folder = Path(cwd or ".").resolve()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()) as stdout,
        contextlib.redirect_stderr(io.StringIO()) as stderr,
        mock.patch.dict(os.environ, env),
        mock.patch.multiple(sys, argv=list(argv), path=list(sys.path)),
        mock.patch.object(tempfile, "tempdir", None),
        _fresh_modules(folder),
    ):
        try:
            status = contextvars.Context().run(main)
        except SystemExit as stop:
            status = stop.code
    return subprocess.CompletedProcess(argv, status or 0, stdout.getvalue(), stderr.getvalue())


@contextlib.contextmanager
def _fresh_modules(folder):
    importlib.invalidate_caches()
    _clear_caches()
    loaded = dict(sys.modules)
    try:
        yield
    finally:
        for name, module in list(sys.modules.items()):
            if loaded.get(name) is not module and _is_from(module, folder):
                del sys.modules[name]
        _clear_caches()


def _is_from(module, folder):
    file = Path(getattr(module, "__file__", None) or "/")
    installed = file.is_relative_to(sys.prefix) or "pytest_eyeful" in file.parts
    return file.is_relative_to(folder) and not installed


def _clear_caches():
    """The package keeps files and settings in `functools` caches for the life of a process."""
    for name, module in list(sys.modules.items()):
        if name.startswith("pytest_eyeful"):
            for value in list(vars(module).values()):
                if hasattr(value, "cache_clear"):
                    value.cache_clear()
