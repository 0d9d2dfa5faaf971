"""Turns a reviewer's output into findings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding
from pytest_eyeful.review.formats import mapped
from pytest_eyeful.review.formats.documents import only_document
from pytest_eyeful.review.formats.items import to_finding
from pytest_eyeful.text import repository_path

MOST_FINDINGS = 10_000


@dataclass(frozen=True)
class Reader:
    extension: Callable[[str], Sequence[Finding] | None] = lambda output: None
    """Other plugins' formats."""

    def read(
        self, output: str, checkout: str = "", fields: mapped.Fields | None = None
    ) -> tuple[Finding, ...]:
        findings = None if fields else self.extension(output)
        if findings is None:
            items = mapped.items(output, fields) if fields else only_document(output)
            if len(items) > MOST_FINDINGS:
                raise Unreadable(f"it holds more than {MOST_FINDINGS:,} findings")
            findings = [_numbered(item, number) for number, item in enumerate(items, start=1)]
        return tuple(located(finding, checkout) for finding in findings)


def _numbered(item: Any, number: int) -> Finding:
    try:
        return to_finding(item)
    except Unreadable as error:
        raise Unreadable(f"finding {number} is malformed: {error}") from None


def located(finding: Finding, checkout: str = "") -> Finding:
    """`finding` without the folder that it was made in. `places.resolve` does the rest."""
    if not finding.path:
        return finding
    path = repository_path(finding.path)
    inside = path.removeprefix(f"{checkout}/") if checkout else path
    return replace(finding, path=repository_path(inside))
