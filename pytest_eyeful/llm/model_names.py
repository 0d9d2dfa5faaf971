"""Tells another model's name from another spelling of the same one."""

import re

_EDITION = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{3,8}|latest))?(:(latest|free|nitro|floor))?$")


def is_another_model(asked: str, answered: str) -> bool:
    """Providers add a date or a vendor. llama.cpp gives its file, whatever it was asked for."""
    if not answered or answered.lower().endswith(".gguf"):
        return False
    return _bare(asked) != _bare(answered)


def _bare(name: str) -> str:
    return _EDITION.sub("", name.lower().rpartition("/")[2])
