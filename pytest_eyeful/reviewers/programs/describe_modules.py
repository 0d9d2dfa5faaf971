"""Imports a function's modules in the sandbox, and describes them: describe_modules.py OUT CALL."""

import importlib
import json
import os
import runpy
import sys
import time
from pathlib import Path

from pytest_eyeful.review.function.state import describe


def main(out: Path, orders: Path) -> None:
    call = json.loads(orders.read_bytes())
    load = runpy.run_path(str(Path(__file__).with_name("call_function.py")))["load"]
    sys.path[:0] = call["import_path"]
    if call["disturbed"]:
        disturb()
    scopes = {call["module"]: vars(load(call, orders.with_name("excerpt")))}
    scopes |= {name: vars(importlib.import_module(name)) for name in call["others"]}
    out.write_text(json.dumps(list(describe(scopes, calls=call["calls"]).items())))
    os._exit(0)  # a thread that an import started must not keep it waiting


def disturb() -> None:
    """Change the clock and the terminal, so that values which come from them show themselves."""
    os.environ["TZ"] = "FAR-23:58:57"
    time.tzset()
    now = time.time
    time.time = lambda: now() + 3661
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        vars(stream)["isatty"] = lambda: True


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
