"""The command line. Each command's module loads only when it runs."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.text import escape_controls

COMMANDS = {
    "init": "write an eval file and a GitHub Actions workflow",
    "baseline": "save a run as a baseline that is fit to commit",
    "report": "merge runs or shards, and render their reports again",
    "view": "serve a run's report on this machine, and save the labels given in it",
    "trend": "draw precision, recall and cost over runs, and mark real changes",
    "comment": "post report.md to a pull request, or update the earlier comment",
    "mine": "make subjects of a repository's own fixes",
    "ingest": "collect pull request review comments from GitHub",
    "calibrate": "measure a judge against your labels or published verdicts",
    "cache": "show what the cache holds, and prune it",
    "doctor": "say which sandboxes work here, and whether the model answers",
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("pytest-eyeful", description="Measure code reviewers.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose}.")
        if name in argv[:1]:
            module = importlib.import_module(f"pytest_eyeful.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main() -> int:
    arguments = parse(sys.argv[1:])
    try:
        return int(arguments.run(arguments) or 0)
    except EyefulError as error:
        print(f"pytest-eyeful: {escape_controls(str(error))}", file=sys.stderr)
        return 1
    except OSError as error:
        place = escape_controls(str(error.filename or "output"))
        print(f"pytest-eyeful: {place}: {error.strerror}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
