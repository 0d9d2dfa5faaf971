"""The options, read and checked once."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pytest

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.meter import Price, read_prices
from pytest_eyeful.plugin.options import SANDBOXES
from pytest_eyeful.store import labels as label_files


@dataclass(frozen=True)
class Settings:
    home: Path
    cache: Path
    out: Path | None
    baseline: Path | None
    records: Path | None
    labels_file: Path | None
    labels: list[label_files.Written]
    sandbox: str
    shard: tuple[int, int] | None
    budget: float | None
    prices: dict[str, Price]
    concurrency: int
    fresh: bool
    plan_only: bool
    full: bool
    runs: int | None
    in_ci: bool

    @classmethod
    def read(cls, config: pytest.Config) -> Self:
        def setting(name: str) -> Any:
            given = config.getoption(f"eyeful_{name}")
            return config.getini(f"eyeful_{name}") if given is None else given

        def path(name: str) -> Path | None:
            if (given := config.getoption(f"eyeful_{name}")) == "":
                raise EyefulError(f"--eyeful-{name} is empty. Name a path, or leave it out.")
            if given:
                return config.invocation_params.dir / Path(given).expanduser()
            written = name != "records" and setting(name)
            return config.rootpath / Path(written).expanduser() if written else None

        home = config.rootpath / ".eyeful"
        try:
            settings = cls(
                home,
                (path("cache") or home / "cache").resolve(),
                path("out"),
                path("baseline"),
                path("records"),
                labels_file := path("labels"),
                label_files.read(labels_file) if labels_file else [],
                setting("sandbox") or "auto",
                _shard(config.getoption("eyeful_shard")),
                _budget(setting("budget")),
                read_prices(config.getini("eyeful_prices")),
                config.getini("eyeful_concurrency"),
                config.getoption("eyeful_fresh"),
                config.getoption("eyeful_plan"),
                config.getoption("eyeful_full"),
                _runs(config.getoption("eyeful_runs")),
                os.environ.get("CI", "").lower() not in ("", "0", "false"),
            )
            settings._check()
        except (EyefulError, TypeError, ValueError) as error:  # the last two are an ini's types
            raise pytest.UsageError(str(error)) from None
        return settings

    def _check(self) -> None:
        if self.sandbox not in SANDBOXES:
            raise EyefulError(f"--eyeful-sandbox takes {', '.join(SANDBOXES)}; not {self.sandbox}.")
        if self.concurrency < 1:
            raise EyefulError("eyeful_concurrency must be 1 or more.")
        if self.out and self.baseline:
            out = self.out.resolve()
            if self.baseline.resolve() in (out, out / "records.jsonl"):
                raise EyefulError("--eyeful-out would overwrite the baseline. Name another folder.")


def _shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise EyefulError(f"--eyeful-shard takes I/N with I from 1 to N, like 2/3; not {text!r}.")
    return (int(found[1]), int(found[2])) if int(found[2]) > 1 else None


def _runs(text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"[1-9][0-9]{0,2}", text):
        raise EyefulError(f"--eyeful-runs takes a whole number from 1 to 999; not {text!r}.")
    return int(text) if text else None


def _budget(given: str | float | None) -> float | None:
    try:
        if given is None or 0 <= float(given) < math.inf:
            return None if given is None else float(given)
    except ValueError:
        pass
    raise EyefulError(f"--eyeful-budget takes dollars, like 2.50; not {given!r}.")
