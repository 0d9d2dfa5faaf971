"""Tells a findings document from prose, and has the run's model read the prose."""

import contextlib
import re

from msgspec.structs import replace

from pytest_eyeful.errors import EyefulError, Halt, Unreadable
from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.model import Finding, Review
from pytest_eyeful.review.formats import mapped
from pytest_eyeful.review.formats.reader import located
from pytest_eyeful.review.prose import by_model
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.text import well_formed, without_colour, without_thinking

_LONGEST = 200_000
_GIVE_JSON = "have it give JSON"
_OPENS_AS_JSON = re.compile(r'(?:```\w*\s*)?(?:\{\s*"|\[\s*[{\]](?!\s*\w))')
# Prose quotes code, so JSON within it counts only where it is plainly meant as findings.
_DOCUMENT = re.compile(
    r'"(?:findings|runs|diagnostics)"\s*:\s*\['
    r'|\[\s*\{(?=[^{}]{0,2000}"(?:path|file)"\s*:)(?=[^{}]{0,2000}"message"\s*:)'
)
_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]+`(?!`)")


def reading_model(request: Request, reviewer: str, remedy: str = _GIVE_JSON) -> ResolvedEndpoint:
    if not (endpoint := request.context.endpoints.for_judge(request.judge_model)):
        raise Halt(
            f"Reviewer {reviewer} answers in prose, which only a model can read. Set EYEFUL_MODEL "
            "and EYEFUL_BASE_URL, or EYEFUL_JUDGE_MODEL and EYEFUL_JUDGE_BASE_URL to leave your "
            f"reviewers as they are. Or {remedy}. Any review that was made is kept."
        )
    return endpoint


def read(
    review: Review,
    request: Request,
    checkout: str = "",
    fields: mapped.Fields | None = None,
    *,
    expects_prose: bool = True,
    remedy: str = _GIVE_JSON,
) -> Review:
    """Return `review` with its findings, and with who read them where they were prose."""

    def document() -> tuple[Finding, ...]:
        return request.reader.read(review.output, checkout, fields)

    said = without_thinking(mapped.final_message(review.output, fields))
    text = "\n".join(without_colour(well_formed(said)).strip().splitlines())
    is_embedded = _DOCUMENT.search(_INLINE_CODE.sub("", text))
    is_whole = _OPENS_AS_JSON.match(text) or request.reader.extension(review.output) is not None
    ends_in_it = is_embedded and text.rstrip("`\n ").endswith(("}", "]"))
    if is_whole or (ends_in_it and not expects_prose):
        return replace(review, findings=document())
    with contextlib.suppress(Unreadable):  # Prose may quote a broken or an empty document.
        if is_embedded and (findings := document()):
            return replace(review, findings=findings)
    if not text:
        raise Unreadable("it is empty. A review that finds nothing must say so")
    if len(text) > _LONGEST:
        raise Unreadable(f"it is prose of more than {_LONGEST:,} characters")
    if not request.may_pay:
        return review
    endpoint = reading_model(request, request.trial.reviewer, remedy)
    try:
        found, reader = by_model.read(text, endpoint)
    except (Halt, Unreadable):
        raise
    except EyefulError as error:
        advice = f"It was reading the reviewer's prose. To do without that, {remedy}."
        raise EyefulError(f"{error} {advice}") from None
    return replace(review, findings=tuple(located(f, checkout) for f in found), splitter=reader)
