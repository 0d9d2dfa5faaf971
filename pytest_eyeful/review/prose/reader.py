"""Chooses how an answer is read: as a findings document, by its structure, or as running text."""

import re

from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Identity, Review
from pytest_eyeful.repo import diffs
from pytest_eyeful.review.formats import mapped
from pytest_eyeful.review.formats.reader import MOST_FINDINGS, located
from pytest_eyeful.review.prose import approval, by_model, rules
from pytest_eyeful.review.prose.mentions import MentionFinder
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.text import well_formed, without_thinking

_LONGEST = 200_000
_OPENS_AS_JSON = re.compile(r'(?:```\w*\s*)?(?:\{\s*"|\[\s*[{\]](?!\s*\w))')
# Prose quotes code, so JSON within it counts only where it is plainly meant as findings.
_DOCUMENT = re.compile(
    r'"(?:findings|runs|diagnostics)"\s*:\s*\['
    r'|\[\s*\{(?=[^{}]{0,2000}"(?:path|file)"\s*:)(?=[^{}]{0,2000}"message"\s*:)'
)
_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]+`(?!`)")
_FENCE = re.compile(r"(?m)^```(\w*)$\n?")


def read(review: Review, request: Request, checkout: str, fields: mapped.Fields | None) -> Review:
    """Return `review` with its findings, and with what split them where they were prose."""
    text = without_thinking(mapped.final_message(review.output, fields)).strip()
    if _OPENS_AS_JSON.match(text) or request.reader.extension(review.output) is not None:
        return replace(review, findings=request.reader.read(review.output, checkout, fields))
    places = MentionFinder(diffs.changed_paths(request.change.diff))
    if _holds_document(text, places):
        found = request.reader.read(review.output, checkout, fields)
        if found or approval.is_harmless(_around_json(text)):
            return replace(review, findings=found)
    if len(text) > _LONGEST:
        raise Unreadable(f"it is prose of more than {_LONGEST:,} characters")
    findings, splitter = _split(_unwrapped(well_formed(text), places), places, request)
    if len(findings) > MOST_FINDINGS:
        raise Unreadable(f"it holds more than {MOST_FINDINGS:,} findings")
    placed = tuple(located(finding, checkout) for finding in findings)
    return replace(review, findings=placed, splitter=splitter)


def _holds_document(text: str, places: MentionFinder) -> bool:
    """Look for a document. Where a file is named, JSON in single backticks is a quotation."""
    if not _DOCUMENT.search(text):
        return False
    unquoted = _INLINE_CODE.sub("", text)
    return bool(_DOCUMENT.search(unquoted)) or not places.first(_around_json(text)).path


def _around_json(text: str) -> str:
    before, _, rest = text.partition("{")
    return _FENCE.sub("", f"{before}\n{rest.rpartition('}')[2]}")


def _unwrapped(text: str, places: MentionFinder) -> str:
    """Take off a fence that is around the review itself, or around its first part."""
    before, *rest = _FENCE.split(text)
    tags, parts = rest[::2], rest[1::2]
    if before or not tags[1:] or tags[0] not in ("", "markdown", "md", "text"):
        return text
    if not parts[-1] and (tags[0] in ("markdown", "md") or tags[1] or not tags[2:]):
        return text.partition("\n")[2].rpartition("\n")[0]
    if not places.first(parts[0]).path:
        return text
    # A bare fence may open or close, so the parts that name a file are taken for the review.
    kept = filter(str.strip, parts)
    return "\n".join(part if places.first(part).path else f"```\n{part}\n```" for part in kept)


def _split(text: str, places: MentionFinder, request: Request) -> tuple[list[Finding], Identity]:
    by_rule = rules.Rules(text, places)
    by_rule.refuse_error()
    if (findings := by_rule.by_structure()) is not None:
        return findings, Identity("structure", rules.VERSION)
    if not (endpoint := request.context.endpoints.for_judge(request.judge_model)):
        return by_rule.by_paragraph(), Identity("paragraphs", rules.VERSION)
    findings = by_model.split(text, places, endpoint) if request.may_pay else []
    return findings, by_model.identity(endpoint)
