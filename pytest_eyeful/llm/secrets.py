"""Tells credentials from ordinary settings, so that only credentials are removed from text."""

import re
from collections.abc import Iterable, Mapping

_SHORTEST = 8
_CREDENTIAL_NAME = re.compile(
    r"(?i)((api|access|secret|private)[-_]?key|token|secret|password|authorization|cookie)$"
)
_DOUBTFUL_NAME = re.compile(r"(?i)key|token|secret|password|auth")
_WORD = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
_ORDINARY_TEXT = re.compile(rf"(?:(?:{_WORD}\d{{0,2}}|\d{{1,8}})(?:[\W_]++|\Z))*+")


def is_credential(value: str) -> bool:
    """For a value that is given as a key. Dummy keys, such as "x" or "anything", are not."""
    return len(value) >= _SHORTEST and not re.fullmatch(_WORD, value)


def credentials_among(settings: Mapping[str, str]) -> dict[str, str]:
    """Of variables or headers. A name like PROMPT_KEY counts only if its value looks random."""
    return {
        name: value
        for name, value in settings.items()
        if is_credential(value)
        if _CREDENTIAL_NAME.search(name)
        or (_DOUBTFUL_NAME.search(name) and not _ORDINARY_TEXT.fullmatch(value))
    }


def redact(text: str, secrets: Iterable[str]) -> str:
    """Very short values are left, since they occur in any text."""
    for secret in secrets:
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "[redacted]")
    return text
