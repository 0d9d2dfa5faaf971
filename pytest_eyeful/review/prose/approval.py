"""Whether prose says that all is well, and nothing else.

A fault can be put in any words, so each clause must match a known harmless form in full.
In the patterns, a dot stands for either kind of apostrophe.
"""

import re

from pytest_eyeful.review.prose import phrases
from pytest_eyeful.review.prose.phrases import PROBLEMS

_BREAK = re.compile(
    r"(?i)[;!?\n]|[.,:](?!\S)| [-–—] |—|\b(?:and|so|which|that|because|when|if|while|since)\b"
)
_DECORATION = re.compile(r"[*`#()✅👍\ufe0f]")
_NAME = r"(?:(?!(?:not|no|never|only|nothing|none|\w+n.t) )\S+ )"
_WHERE = r"(?: (?:in|with|for|to|from|of) (?:(?:the|this|these|your) )?(?:code )?\S+)?"
_GRADE = r"(?:major|significant|serious|critical|blocking|obvious|real|new|discrete|actionable|or)"
_NO = r"(?:(?:i (?:found|see|have)|there are) )?(?:no|zero)"
_NOT_ANY = r"i \w+(?: not|n.t) (?:find|see|identify|spot|notice)"
_FOUND = r"(?: (?:were |was )?(?:found|identified|detected|here|to report))?"
_GOOD = r"(?:good|fine|correct|sound|clear|clean|solid|safe|small|short|tidy|readable|great|ok)"
_VERDICT = re.compile(
    rf"(?:{_NO}|{_NOT_ANY} any) (?:{_GRADE} ){{0,3}}{PROBLEMS}{_FOUND}{_WHERE}"
    rf"|{_NOT_ANY} anything wrong{_WHERE}|lgtm|none{_FOUND}|n/a|nothing to (?:report|flag|fix)"
    r"|(?:(?:it|this|everything|(?:the|this|these) \w+) )?looks? (?:good|fine|correct)"
    r"(?: to me| overall)?"
)
_PRAISE = re.compile(
    rf"{_NO} (?:\S+ ){{1,3}}{PROBLEMS}{_FOUND}{_WHERE}|nothing of note|no impact"
    rf"|{_NAME}{{1,3}}(?:is|are|looks?) {_GOOD}|well done|approved?"
    rf"|(?:good|nice|great|excellent|clear|clean|solid|short|readable) \w+"
    rf"(?: of (?:an? |the )?\S+)?{_WHERE}"
    r"|(?:all |the )?tests (?:pass|cover (?:it|the \w+))"
)
_FILLER = re.compile(
    r"overall|thanks|thank you|let me know|you have (?:any )?questions|here(?:.s| is) \w+ review"
    r"|(?:the )?tests (?:could not be|were not) run|(?:the|this) (?:change|diff|patch|commit|pr)"
    r"|file|line|issue|[\w/-]+\.\w+"
    r"|i(?:.ve| have)? (?:checked|reviewed|read) (?:the|this|your) \w+"
)
_ACCOUNT = re.compile(
    r"(?:(?:it|(?:the|this) \w+) )?(?:only )?"
    r"(?:adds|removes|renames|moves|updates|replaces|extracts|simplifies|refactors)(?: \S+){1,6}"
)


def says_all_is_well(text: str) -> bool:
    """Whether some clause is a verdict on the whole, as "no style issues" is not."""
    return any(map(_VERDICT.fullmatch, _clauses(text)))


def clears_list(paragraph: str) -> bool:
    """Whether a list beside it may be the reasons for a verdict, unlike in "LGTM. Some nits:"."""
    return says_all_is_well(paragraph) and (is_harmless(paragraph) or not paragraph.endswith(":"))


def approves(text: str) -> bool:
    """Whether it holds a verdict or praise, and nothing that could be a fault."""
    praises = says_all_is_well(text) or any(map(_PRAISE.fullmatch, _clauses(text)))
    return praises and is_harmless(text)


def is_harmless(text: str) -> bool:
    """Whether it is only verdicts, praise, labels, courtesies and what the change does."""
    return all(map(_is_harmless, _clauses(text)))


def _is_harmless(clause: str) -> bool:
    if _VERDICT.fullmatch(clause):
        return True
    if _ACCOUNT.fullmatch(clause):
        return not phrases.objects(clause) and not phrases.names_problems(clause)
    is_known = _PRAISE.fullmatch(clause) or _FILLER.fullmatch(clause) or phrases.is_label(clause)
    return bool(is_known) and not phrases.objects(clause)


def _clauses(text: str) -> list[str]:
    # The comma in "discrete, actionable issues" ends no clause.
    plain = re.sub(rf"\b({_GRADE}),", r"\1", _DECORATION.sub("", text.lower()))
    return [clause for each in _BREAK.split(plain) if (clause := each.strip(" -"))]
