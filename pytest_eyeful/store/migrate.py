"""Brings files of earlier releases up to today's form, as they are read.

All are of format 1, so each is known by what it lacks. tests/format-1 holds samples.
"""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Identity, Record
from pytest_eyeful.store.files import FORMAT

_LONGEST_TEXT = 200
"""The characters that a baseline of release 0.1.0 kept of a finding's text."""


def refuse_newer(what: object, found: int) -> None:
    if found > FORMAT:
        raise EyefulError(
            f"{what} has format {found}, and this release reads up to {FORMAT}. "
            "Upgrade pytest-eyeful."
        )


def record(stored: Record) -> Record:
    # Before 0.3.0, rules read prose, and they found the places even where a model split it.
    by = {"prose rules" if role.endswith(" splitter") else role: w for role, w in stored.by.items()}
    stored = replace(stored, by=by)
    if stored.batch or (stored.versions and stored.omitted) or not stored.review:
        return stored
    # It is a baseline's. Before 0.3.0, those did not say what they left out of their findings.
    if stored.versions:
        return replace(stored, omitted=("fix", "repro")) if stored.trial.rule == "judge" else stored
    texts = (finding.message for finding in stored.review.findings)
    return replace(
        stored,
        omitted=("end_line", "severity", "category", "fix", "repro", "unresolved"),
        cut=tuple(n for n, text in enumerate(texts) if text[_LONGEST_TEXT - 1 :] == "…"),
    )


def for_a_gate(stored: Record) -> Record:
    """Spare an abridged baseline from being scored again by a rule that would score it alike."""
    # The default rule's first two versions differ only on optional defects.
    is_first_rule = stored.by.get("scorer") == Identity("judge", "1")
    if is_first_rule and all(defect.counted for defect in stored.defects):
        return replace(stored, by=stored.by | {"scorer": Identity("judge", "2")})
    return stored


class _Gates(Struct):
    gates: list[dict[str, Any]] = []
    decisions: list[dict[str, Any]] = []


def report(text: bytes) -> dict[str, Any]:
    """Give each gate its decision and its error, which earlier releases kept apart or as text."""
    stored = msgspec.json.decode(text, type=dict[str, Any])
    old = msgspec.convert(stored, _Gates)
    for gate in (each for each in old.gates if "error" not in each):
        own = (each for each in old.decisions if each.get("outcome") == gate.get("decided"))
        if decision := next(own, None):
            old.decisions.remove(decision)
            margin = {"margin": decision.get("margin")}
            gate["decision"] = decision | {m: margin | decision[m] for m in ("precision", "recall")}
        shifts, message = gate.get("shifts", ()), str(gate.get("message", ""))
        is_red = (decision and not decision["not_worse"]) or any(s["regressed"] for s in shifts)
        if gate.get("outcome") != "passed" and not is_red:
            gate["error"] = message.partition("\nThe ")[0] if shifts else message
    return stored | {"gates": old.gates}
