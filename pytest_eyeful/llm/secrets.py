"""Finds the credentials in what a user configured, by name and by shape, and removes them.

A review is searched only for those values, and never for shapes: the code that it quotes may hold
something like a key, and a finding or a fix must stay as it was written.
"""

import base64
import functools
import html
import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

_SHORTEST = 8
_CREDENTIAL_NAME = re.compile(
    r"(?i)((api|access|secret|private)[-_]?key|token|secret|pass(word|wd|phrase)|authorization"
    r"|cookie|credentials?)$"
)
_DOUBTFUL_NAME = re.compile(
    r"(?i)(?<![a-z])(api|access)?key|(?-i:Key)|key[-_\d]*$|token|secret|password|auth(?!or\b)"
    r"|signature|(^|[-_])(pat|pass|creds)$|_pwd$|^(code|sig)$"
)
"""In the middle of a name, "key" counts only as a word. So x-portkey-config names no key."""
_WORD = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
_ORDINARY_TEXT = re.compile(rf"(?:(?:{_WORD}\d{{0,2}}|\d{{1,8}})(?:[\W_]++|\Z))*+")

_LOGIN = re.compile(r"(?<=://)([^\s/?#]+)@")
_NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?=(--[\w-]++(?= [^-])|\w++-[\w-]++(?=: )|[\w-]++(?==|["']:))(?:["']?: ?|[= ])"""
    r"""("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'&;]+))"""
)
"""A pair as in a command line, a header, a query or JSON. Pairs may be nested."""
_ISSUED = re.compile(
    r"(?:(?<=Bearer )|(?<=Basic )|\b(?=sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|gsk_|xai-"
    r"|npm_|pypi-|AIza|AKIA|ASIA|eyJ))[\w.~+/-]{12,}=*"
)
_LONG_WORD = re.compile(r"[\w+/-]{20,}=*")


def is_credential(value: str) -> bool:
    """Say whether a value that is given as a key is one. "x" and "anything" are dummies."""
    return len(value) >= _SHORTEST and not re.fullmatch(_WORD, value)


def is_for_credentials(name: str, value: str) -> bool:
    """Say whether a setting's name marks it. PROMPT_KEY does so only for an unusual value."""
    is_doubtful = _DOUBTFUL_NAME.search(name) and not _ORDINARY_TEXT.fullmatch(value)
    return bool(_CREDENTIAL_NAME.search(name) or is_doubtful)


def credentials_among(settings: Mapping[str, str]) -> dict[str, str]:
    """Pick the variables or headers that are a credential, or that hold one."""
    return {
        name: value
        for name, value in settings.items()
        if (is_credential(value) and is_for_credentials(name, value)) or credentials_in(value)
    }


def shows_no_credential(name: str, value: str) -> bool:
    """Say whether a setting is free of even a doubtful sign, in its name and in its value."""
    return not (
        _CREDENTIAL_NAME.search(name) or _DOUBTFUL_NAME.search(name) or credentials_in(value)
    )


def credentials_in(text: str) -> list[str]:
    """Find all that may be a credential in a value, an address or a command line."""
    words = _LONG_WORD.findall(text)
    steps_of_paths = (step for word in words for step in word.split("/") if len(step) >= 20)
    return [*_certain_in(text), *filter(_looks_random, {*words, *steps_of_paths})]


def without_credentials(text: str) -> str:
    """Remove what is certainly a credential. A random word stays, since it may name something."""
    text = _LOGIN.sub("", text)
    return redact(text, _certain_in(text))


def redact(text: str, secrets: Iterable[str]) -> str:
    """Replace each secret, and each credential within it, however it is escaped or encoded."""
    for pattern in _patterns(frozenset(secrets)):
        text = pattern.sub("[redacted]", text)
    return text


def _certain_in(text: str) -> Iterator[str]:
    for login in _LOGIN.findall(text):
        user, colon, password = login.partition(":")
        if colon:
            yield login
        if is_credential(password):
            yield password
        if is_credential(user) and not _ORDINARY_TEXT.fullmatch(user):
            yield user
    for name, quoted in _NAMED_VALUE.findall(text):
        if is_credential(value := quoted.strip("\"'")) and is_for_credentials(name, value):
            yield value
    yield from (word for word in _ISSUED.findall(text) if not _ORDINARY_TEXT.fullmatch(word))


def _looks_random(word: str) -> bool:
    """Tell a key from a name, a path or a commit. It is 128 bits in hex, or changes case often."""
    if word in (word.lower(), word.upper()):
        return bool(re.fullmatch(r"[0-9a-f]{32}", word))
    if re.fullmatch(r"[a-z]*+(?:[A-Z][a-z]++)++\d*", word):  # It is a name in camel case.
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", word)
    unbroken = re.findall(r"[A-Za-z0-9]+", word)
    return len(pieces) - len(unbroken) > len(word) / 4


@functools.lru_cache(maxsize=64)
def _patterns(secrets: frozenset[str]) -> list[re.Pattern[str]]:
    """Make a pattern for each value. Very short ones are left, since they occur in any text."""
    values = {part.strip() for secret in secrets for part in (secret, *credentials_in(secret))}
    values |= set(map(unquote, values))
    values = {each for each in values if len(each) >= _SHORTEST}
    values |= {base64.b64encode(each.encode(errors="replace")).decode() for each in values}
    return [re.compile("".join(map(_spellings, each))) for each in _longest_first(values)]


def _spellings(character: str) -> str:
    """Match a character as JSON, Python, a URL or HTML writes it, even twice over."""
    if character.isascii() and character.isalnum():
        return character
    in_url = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    ways = {character, json.dumps(character)[1:-1], f"\\u{ord(character):04x}", in_url}
    ways |= {quote(in_url), quote_plus(character, errors="replace"), html.escape(character)}
    return rf"\\{{0,3}}(?i:{'|'.join(map(re.escape, _longest_first(ways)))})"


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=lambda text: (-len(text), text))


def _log_without_credentials(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_credentials(record.getMessage()), ()
    return True


# httpx logs each address that it calls, and pytest shows the log of an item that fails.
logging.getLogger("httpx").addFilter(_log_without_credentials)
