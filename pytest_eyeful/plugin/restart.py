"""Makes `--eyeful-cache DIR` mean the same as `--eyeful-cache=DIR`.

pytest picks its rootdir and its ini file before it loads plugins, and takes the value of an option
that it does not know yet for a test path. So such a run starts again with the values joined on.
The workers of xdist inherit that spelling.
"""

import argparse
import os
import shlex
from collections.abc import Sequence

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """A start that will be abandoned loads no conftest.py, and so reads none of its options."""
    if _respelled(early_config, early_config.known_args_namespace):
        early_config.known_args_namespace.noconftest = True
        args.clear()


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if not (respelled := _respelled(config, config.option)):
        return None
    typed, added = respelled
    with pytest.MonkeyPatch.context() as patch:
        if added:
            patch.setenv("PYTEST_ADDOPTS", shlex.join(added))
        return pytest.main(typed, config.invocation_params.plugins)


def _respelled(config: pytest.Config, options: argparse.Namespace) -> list[list[str]] | None:
    """The command line and PYTEST_ADDOPTS with our values joined on, if that changes either."""
    given = [list(config.invocation_params.args), shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))]
    with_values = {
        f"--{name.replace('_', '-')}"
        for name, value in vars(options).items()
        if name.startswith("eyeful_") and not isinstance(value, bool)
    }
    joined = [_joined(words, with_values) for words in given]
    return None if joined == given else joined


def _joined(words: Sequence[str], with_values: set[str]) -> list[str]:
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in with_values and not str(word).startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
