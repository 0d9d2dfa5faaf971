"""Tells another model's name from another spelling of the same one."""

import re

_VENDOR = re.compile(r"^(.*/)?([a-z-]+\.(?=[a-z]))*")
_EDITION = re.compile(
    r"[-@](\d{4}-\d\d-\d\d|\d\d-\d\d(?:\d\d)?|\d{3,8}|v\d+(?:\.\d+)?|preview|exp)(?![\w.])"
)
_NEWEST = re.compile(r"[-@:](latest|default)\b")


def is_another_model(asked: str, answered: str) -> bool:
    """Compare two names. Either may leave out a vendor, a date, a version or a tag.

    llama.cpp gives the name of its file, whatever it was asked for.
    """
    asked, answered = asked.lower(), answered.lower()
    if not answered or answered.endswith(".gguf"):
        return False
    names = [_VENDOR.sub("", name) for name in (asked, answered)]
    untagged = [name.partition(":")[0] for name in names]
    has_one_tag = sum(":" in _NEWEST.sub("", name) for name in names) == 1
    return _differ(*names) and (not has_one_tag or _differ(*untagged))


def _differ(asked: str, answered: str) -> bool:
    words, numbers, editions = _parts(asked)
    other_words, other_numbers, other_editions = _parts(answered)
    takes_any_number = not numbers and _NEWEST.search(asked)
    return (
        words != other_words
        or (numbers != other_numbers and not takes_any_number)
        or not (editions <= other_editions or editions >= other_editions)
    )


def _parts(name: str) -> tuple[set[str], list[str], set[str]]:
    """Split a name so that claude-sonnet-4-0 and claude-4-sonnet come out alike."""
    stem = _EDITION.sub("", _NEWEST.sub("", name))
    editions = {edition.replace("-", "") for edition in _EDITION.findall(name)}
    return set(re.findall(r"[^\W\d_]+", stem)), re.findall(r"[1-9]\d*", stem), editions
