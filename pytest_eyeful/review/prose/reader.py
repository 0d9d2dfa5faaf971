"""Chooses how an answer is read: as a findings document, by its structure, or as running text."""

import re

from msgspec.structs import replace

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Finding, Identity, Review
from pytest_eyeful.repo import diffs
from pytest_eyeful.review.formats import mapped
from pytest_eyeful.review.formats.reader import MOST_FINDINGS, located
from pytest_eyeful.review.prose import by_model, rules
from pytest_eyeful.review.prose.mentions import Places
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.text import well_formed, without_thinking

_LONGEST = 200_000
# Prose quotes code, so JSON within it counts only where it is plainly meant as findings.
_DOCUMENT = re.compile(
    r'\A\s*(?:```\w*\s*)?(?:\{\s*"|\[\s*[{\]](?!\s*\w))|"(?:findings|runs|diagnostics)"\s*:\s*\['
    r'|\[\s*\{(?=[^{}]{0,2000}"(?:path|file)"\s*:)(?=[^{}]{0,2000}"message"\s*:)'
)
_WRAPPED = re.compile(r"(?s)```(?:markdown|md|text)?\n(.*)\n```")


def read(review: Review, request: Request, checkout: str, fields: mapped.Fields | None) -> Review:
    """`review` with its findings, and with what split them where they were prose."""
    text = without_thinking(mapped.final_message(review.output, fields)).strip()
    if _DOCUMENT.search(text) or request.reader.extension(review.output) is not None:
        return replace(review, findings=request.reader.read(review.output, checkout, fields))
    if len(text) > _LONGEST:
        raise Unreadable(f"it is prose of more than {_LONGEST:,} characters")
    wrapped = _WRAPPED.fullmatch(text)
    findings, splitter = _split(well_formed(wrapped[1] if wrapped else text), request)
    if len(findings) > MOST_FINDINGS:
        raise Unreadable(f"it holds more than {MOST_FINDINGS:,} findings")
    placed = tuple(located(finding, checkout) for finding in findings)
    return replace(review, findings=placed, splitter=splitter)


def _split(text: str, request: Request) -> tuple[list[Finding], Identity]:
    places = Places(diffs.changed_paths(request.change.diff))
    by_rule = rules.Rules(text, places)
    by_rule.refuse_error()
    if (findings := by_rule.by_structure()) is not None:
        return findings, Identity("structure", rules.VERSION)
    if not (endpoint := request.context.endpoints.for_judge(request.judge_model)):
        return by_rule.by_paragraph(), Identity("paragraphs", rules.VERSION)
    findings = [] if request.plan_only else by_model.split(text, places, endpoint)
    return findings, by_model.identity(endpoint)
