"""Which model to call.

Only EYEFUL_* variables and those that the user names are read, so that nobody spends by accident.
"""

import contextlib
import functools
import os
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import msgspec

from pytest_eyeful.endpoint import Endpoint, is_address
from pytest_eyeful.errors import Halt, Unavailable
from pytest_eyeful.llm import secrets
from pytest_eyeful.llm.model_names import is_another_model
from pytest_eyeful.store.files import digest
from pytest_eyeful.text import one_line

ANY_MODEL = "*"
_REVIEWERS, _JUDGE = "EYEFUL_", "EYEFUL_JUDGE_"
"""How the variables of each begin. The judge's fall back on the reviewers'."""
_EXAMPLE = "such as http://127.0.0.1:8080/v1"
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


@dataclass(frozen=True)
class ResolvedEndpoint:
    """All that a call needs, the key included. What users write is `Endpoint`."""

    model: str
    base_url: str = field(repr=False)
    api_key: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    aliases: tuple[tuple[str, str], ...] = ()
    """Each name that the user says is an alias, with a model that stands behind it."""

    def url(self, route: str) -> str:
        parts = urlsplit(self.base_url)
        return parts._replace(path=f"{parts.path.rstrip('/') or '/v1'}/{route}").geturl()

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_subscription(self) -> bool:
        """Tell whether its key is the token of a Claude subscription, which bills no tokens."""
        return self.api_key.startswith("sk-ant-oat")

    @property
    def secrets(self) -> list[str]:
        given = [self.api_key] if secrets.is_credential(self.api_key) else []
        in_headers = secrets.credentials_among(self.headers).values()
        return [*given, *secrets.credentials_in(self.base_url), *in_headers]

    @property
    def address(self) -> str:
        return secrets.without_credentials(self.base_url)

    @property
    def routing_headers(self) -> list[str]:
        return ["authorization: a subscription"] * self.is_subscription + [
            f"{name}: {secrets.without_credentials(value)}"
            for name, value in sorted(self.headers.items())
            if not secrets.is_for_credentials(name, value)
        ]

    @property
    def routing(self) -> list[str]:
        """List what decides who answers, beyond the model's name and address. It holds no key."""
        return [*self.routing_headers, *self.behind(self.model)]

    @property
    def route(self) -> list[str]:
        """List the address and routing, less a loopback host, whose port differs by machine."""
        url = urlsplit(self.address)
        host = "" if _LOOPBACK.fullmatch(url.hostname or "") else url.netloc
        address = host + url.path.rstrip("/").removesuffix("/v1")
        return [*filter(None, [address, url.query]), *self.routing]

    @property
    def version(self) -> str:
        """Digest whatever may make another model answer, which a new key does not."""
        return digest(self.model, self.address, self.routing)

    @property
    def key_parts(self) -> tuple[str, list[str]]:
        """Return what an answer's cache key holds, beside the question and the model's name."""
        return self.address, [*sorted(self.headers), *self.routing]

    def behind(self, name: str) -> list[str]:
        return sorted({model for alias, model in self.aliases if alias == name})

    def accepts(self, asked: str, answered: str) -> bool:
        allowed = (asked, *self.behind(asked))
        return any(each == ANY_MODEL or not is_another_model(each, answered) for each in allowed)

    def mismatch(self, asked: str, answered: str) -> Halt | None:
        """Give the error for an answer from a model that the user did not mean."""
        if self.accepts(asked, answered):
            return None
        asked, answered = (one_line(secrets.redact(n, self.secrets)) for n in (asked, answered))
        keyword = f", or pass answers_as={answered!r} to its Endpoint" * (asked == self.model)
        return Halt(
            f"{self.host} was asked for {asked}, and answered as {answered}, so the answer is not "
            f"used. Mend the name or the server. If {asked} is meant to stand for that model, "
            f"add '{asked}={answered}' to EYEFUL_ANSWERS_AS{keyword}."
        )

    def billed_as(self, asked: str, priced: Container[str], answered: str = "") -> str:
        """Name the model that a call counts for. An alias of one model may have its own price."""
        behind = self.behind(asked)
        if len(behind) == 1 and behind != [ANY_MODEL] and self.accepts(asked, answered):
            return asked if asked in priced else behind[0]
        meant = (each for each in (asked, *behind) if not is_another_model(each, answered))
        return next(meant, None) or one_line(secrets.redact(answered, self.secrets))


class Endpoints:
    """The models that the user names. Each is read once, when it is first needed."""

    def __init__(self, of_reviewers: Iterable[Endpoint] = ()) -> None:
        self._of_reviewers = sorted(of_reviewers, key=repr)
        """What the run's reviewers were given as `model=`."""

    @property
    def has_judge(self) -> bool:
        return bool(self._of_reviewers or self.judge)

    @functools.cached_property
    def reviewers(self) -> ResolvedEndpoint | None:
        """Return the model of reviewers and the verifier."""
        return _named_model(_REVIEWERS)

    @functools.cached_property
    def judge(self) -> ResolvedEndpoint | None:
        """Return the model of judges and scorers: the environment's, or else the reviewers'."""
        if named := _named_model(_JUDGE):
            return named
        models = {each.version: each for each in map(_borrowed, self._of_reviewers)}
        if len(models) > 1:
            listed = ", ".join(sorted(f"{each.model} at {each.host}" for each in models.values()))
            raise Halt(
                "The reviewers have several models, so choose the one that judges and reads "
                "prose: set EYEFUL_JUDGE_MODEL, and EYEFUL_JUDGE_BASE_URL if it has an address of "
                "its own, or override the `judge` fixture with judges.Model(model=...). "
                f"They have {listed}."
            )
        return next(iter(models.values()), None)

    def for_reviewer(self, own: Endpoint | None) -> ResolvedEndpoint | None:
        """Resolve a reviewer's model. Raise `Unavailable` if its own lacks an address or a key."""
        return _resolve(own, _REVIEWERS) if own else self.reviewers

    def for_judge(self, own: Endpoint | None) -> ResolvedEndpoint | None:
        return _resolve(own, _JUDGE, Halt) if own else self.judge


def required(endpoint: ResolvedEndpoint | None, who: str) -> ResolvedEndpoint:
    if not endpoint:
        raise Halt(f"{who} needs a model. Set EYEFUL_MODEL and EYEFUL_BASE_URL.")
    return endpoint


def _named_model(prefix: str) -> ResolvedEndpoint | None:
    model = _value(_variable(prefix, "MODEL"))
    if model and not _base_url(prefix):
        raise Halt(f"A model is named, so {prefix}BASE_URL must be its address, {_EXAMPLE}.")
    return _resolve(Endpoint(model), prefix) if model else None


def _borrowed(own: Endpoint) -> ResolvedEndpoint:
    """Resolve a reviewer's model for the judge, with any key and headers that the judge has."""
    if _value(f"{_JUDGE}BASE_URL"):  # A reviewer's key is not for that host.
        return _resolve(replace(own, base_url=None, key_env=None), _JUDGE, Halt)
    key, headers = f"{_JUDGE}API_KEY", f"{_JUDGE}HEADERS"
    is_elsewhere = not _is_one_host(own.base_url, _base_url(_REVIEWERS))
    if is_elsewhere and (given := " and ".join(filter(_value, (key, headers)))):
        raise Halt(
            f"{given} may go only to the host in EYEFUL_BASE_URL, but the judge is a reviewer's "
            f"model, {own.model}, at another. Set EYEFUL_JUDGE_BASE_URL to the one that you mean."
        )
    endpoint = _resolve(replace(own, key_env=key) if _value(key) else own, _JUDGE, Halt)
    return replace(endpoint, headers=_headers(headers) or endpoint.headers)


def _resolve(
    own: Endpoint, prefix: str, lack: type[Halt | Unavailable] = Unavailable
) -> ResolvedEndpoint:
    """Complete `own` from the variables, or raise `lack`. One host's key is not for another."""
    ours = _base_url(prefix)
    if not (base_url := own.base_url or ours):
        raise lack(f"The model {own.model} needs an address. Set EYEFUL_BASE_URL.")
    if own.key_env and not _value(own.key_env):
        raise lack(f"The model {own.model} needs its key. Set {own.key_env}.")
    key, headers = own.key_env or "", ""
    if ours and _is_one_host(base_url, ours):
        inherits = urlsplit(_base_url(_REVIEWERS)).netloc in ("", urlsplit(ours).netloc)
        key = key or _variable(prefix, "API_KEY", inherits=inherits)
        headers = _variable(prefix, "HEADERS", inherits=inherits)
    if not _fits_a_header(_value(key)):
        raise Halt(f"{key} must be one line of ASCII.")
    behind = own.answers_as.split(",") if own.answers_as else ()
    aliases = [(own.model, model.strip()) for model in behind]
    aliases += [pair for pair in _aliases() if not behind or pair[0] != own.model]
    return ResolvedEndpoint(own.model, base_url, _value(key), _headers(headers), tuple(aliases))


def _base_url(prefix: str) -> str:
    if (url := _value(name := _variable(prefix, "BASE_URL"))) and not is_address(url):
        raise Halt(f"{name} must be a model's address, {_EXAMPLE}.")
    return url


def _is_one_host(*urls: str | None) -> bool:
    """Compare those of the addresses that are given."""
    return len({urlsplit(url)[:2] for url in urls if url}) == 1


def _headers(variable: str) -> dict[str, str]:
    with contextlib.suppress(ValueError):
        given = msgspec.json.decode(
            _value(variable) or "{}", type=dict[str, str | int | float | bool]
        )
        headers = {name.lower(): str(value) for name, value in given.items()}
        if all(map(_fits_a_header, (*headers, *headers.values()))):
            return headers
    raise Halt(f'{variable} must be a JSON object in ASCII, such as {{"X-Team": "a"}}.')


def _aliases() -> tuple[tuple[str, str], ...]:
    entries = filter(str.strip, _value("EYEFUL_ANSWERS_AS").split(","))
    parted = (entry.partition("=") for entry in entries)
    pairs = tuple((alias.strip(), model.strip()) for alias, _, model in parted)
    if not all(map(all, pairs)):
        raise Halt(
            "EYEFUL_ANSWERS_AS must list ALIAS=MODEL with commas between them, "
            "such as my-deployment=gpt-4o."
        )
    return pairs


def _variable(prefix: str, name: str, *, inherits: bool = True) -> str:
    """Name the variable that holds a setting."""
    return _REVIEWERS + name if inherits and not os.environ.get(prefix + name) else prefix + name


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()
