"""The files that a reviewer's code opens from the working folder or from `~`, found in its text."""

import os
import re

OF_ANY_REPOSITORY = re.compile(
    r"(.*/)?[A-Z_]+(\.(md|rst|txt))?|\.(git|cursor|editorconfig|env$|flake8|eslint|pre-commit).*"
    r"|\w+file|.*[.-]lock(\..*)?|requirements.*|setup\.(py|cfg)|go\.(mod|sum)|pom\.xml"
    r"|(pyproject|Cargo|\.?ruff)\.toml|(package|tsconfig)\.json|(tox|pytest|mypy)\.ini"
)
"""A reviewer that opens one of these most likely means the checkout's."""
_OPENS = r"(?<!/ )\b(?:open|Path|exists|isfile|read|readFile|\w*(?:onfig|ettings))(?:Sync)?\("
_OPENED = re.compile(
    rf"""(?:{_OPENS}['"]|default=['"]|cwd\(\)(?: /|,) ['"]|(?:\bcat|\bsource|\[ -[efr]) ['"]?"""
    r"""|['"](?=~/)|(?<!\S)\. )([\w.~/-]++)(?!['"](?:, ['"][wa]|\)\.write))"""
)
_HOME = re.compile(r"""(?:home(?:dir)?\(\)|expanduser\('~'\))(?: /|,) ['"]|\$\{?HOME\}?/""")


def opened_files(code: str) -> set[str]:
    """Give the paths. That of a file in the home folder starts with `~/`."""
    code = re.sub(r"""['"]\)? / ['"]""", "/", _HOME.sub("'~/", code))
    paths = set(_OPENED.findall(code))
    for name in set(re.findall(rf"{_OPENS}(\w+)\b(?!, .[wa])", code)):
        paths.update(re.findall(rf"""\b{name}(?:: \w+)? ?= ?['"]([\w./-]+)['"]""", code))
    moves = re.search(r"\b(cd |chdir\()", code)
    return {os.path.normpath(path) for path in paths if path.startswith("~/") or not moves}
