"""What the wording of a heading or a sentence shows. It knows English only.

In the patterns, a dot stands for either kind of apostrophe.
"""

import re
from typing import Literal

from pytest_eyeful.review.prose.mentions import SEVERITY

Topic = Literal["problems", "review", "summary", "praise"]

PROBLEMS = r"(?:issues?|bugs?|problems?|findings?|concerns?|defects?|regressions)"
_TOPICS: dict[Topic, str] = {
    "praise": r"strengths?|praise|pros|highlights"
    r"|(?:the )?(?:good|positives?)(?: (?:aspects|points|notes|parts|things|observations))?"
    r"|what(?:.s)?(?: (?!not\b|\w+n.t\b|could\b)\w+){0,3} (?:good|well|right|liked?)"
    r"|looks good",
    "summary": r"(?:(?:code|review|overall|final|executive|general|pr|changes?|brief) ){0,2}"
    r"(?:summary|overview|verdict|assessment|conclusion)(?: of .*)?|overall|(?:tests|checks) run"
    r"|tl ?dr|walkthrough|context|scope|next steps|(?:key )?changes(?: made)?|verification"
    r"|what (?:changed|(?:this|the) \w+ does|i \w+)|files (?:changed|reviewed)",
    "problems": r"(?:\w+ ){0,3}(?:issues|bugs|problems|findings|concerns|defects"
    r"|suggestions|recommendations|improvements|nits|nitpicks|warnings|risks|comments)"
    rf"(?: found| identified)?|(?:{SEVERITY})(?: severity| priority)?|(?:must|should) fix"
    r"|issue|bug|problem|finding|review comment|security|performance|correctness|style",
    "review": r"(?:\w+ ){0,2}review(?: (?:of|for|results|report|notes)\b.*)?|analysis|notes",
}
_DESCRIBES = re.compile(
    r"(?i)\W*(?:overall\b|in summary|summary\b|(?:this|the) (?:change|diff|patch|commit|pr|pull)"
    r"|i(?:.ve| have)? (?:checked|reviewed|ran|verified|looked|read)\b)"
)
_CLEAN = re.compile(
    rf"(?i)(?:\bno|\bzero|(?:not|n.t) (?:find|see|identify|spot|notice|introduce) any)"
    rf" ((?:[\w,-]+ ){{0,3}}?){PROBLEMS}\b(?! (?:is|are) (?!found|identified))"
    r"|\blgtm\b|(?<!not )\blooks? (?:good|fine|correct)\b|\bnothing to (?:report|flag|fix)\b"
    r"|\A\W*(?:none|n/a)(?: found| identified)?\W*\Z"
)
_PRAISE = re.compile(r"(?i)[\s*_]*(?:✅|👍|(?:good|nice|great|excellent|well done|thanks)\b)")
_FAULT = r"crashes|breaks|leaks|raises|throws|overflows|divides by zero"
_OBJECTION = re.compile(
    r"(?i)\b(?:but|however|except|although|though|apart from|other than|yet|must|consider|nit"
    rf"|should(?! be (?:safe|fine|ok))|missing|wrong|incorrect\w*|fails|{_FAULT})\b"
)
_NAMED_EXCEPTION = re.compile(rf"\W*\w+(?:Error|Exception)\W*:.*\b(?:{_FAULT})\b")
_ERROR = re.compile(
    r"(?i)\W*(?:(?:\w+ )?(?:[\w.]*(?:error|exception)|fatal)(?: code)?[\])]?(?::| \(?\d{3}\b|\W*\Z)"
    r"|traceback \(most|usage:|<?!?(?:doctype|html)\b|(?:http\S* )?[45]\d\d [a-z]+"
    r"|an error occurred|rate limit (?:exceeded|reached)|invalid api key|credit balance"
    r"|(?:request|command|connection|authentication|login|api call) (?:failed|timed out))"
)
_UNABLE = re.compile(
    r"(?i)\b(?:i|we)(?:.m| am| was| were)? (?:unable to|not able to|can ?not|can.t|could ?not"
    r"|couldn.t|do not|don.t|failed to) (?:access|read|review|open|see|complete|help|assist|get"
    r"|have access|inspect)\b(?! any)|\bno (?:diff|changes?) (?:was |were )?(?:provided|to review)"
    r"|\breview (?:was )?(?:failed|interrupted|timed out|skipped|aborted|cancell?ed)\b"
    r"|\A\W*(?:could ?not|couldn.t|cannot|unable to|failed to) (?:reach|connect|review|load)\b"
    r"|\b(?:hit|reached|exceeded|used up) your (?:\w+ )?(?:limit|quota)\b"
    r"|\bdiff (?:is|was) (?:empty|too large)\b"
)
DETAIL = re.compile(
    r"(?i)\W*(?:(?:suggested|proposed|recommended) )?(?:fix|suggestion|recommendation|solution"
    r"|location|file|lines?|severity|priority|impact|why|problem|issue|description|details"
    r"|example|category|evidence|explanation|how to fix)\**(?::|\W*\Z)"
)
"""The label of one part of a finding."""
_FIELD = re.compile(r"[*_]*\w+(?: \w+){0,3}[*_]*:[*_]*\s")
_NUMBERED = re.compile(rf"(?i)\W*(?:\d+[.):]|{PROBLEMS}(?: #?\d|:)|\[(?:{SEVERITY})\])")


def topic_of(heading: str) -> Topic | None:
    """None for a heading that says something of its own."""
    words = " ".join(re.findall(r"[^\W\d_][\w'\u2019]*", heading.lower()))
    if _CLEAN.search(heading) and not re.fullmatch(_TOPICS["praise"], words):
        return "summary" if is_all_clear(heading) else "review"
    if re.fullmatch(rf"(?i)\W*{PROBLEMS} #?\d+\W*", heading):
        return None
    title = re.match(r"(?i)\W*(?:code |pr )?review:", heading)
    topics = (name for name, form in _TOPICS.items() if re.fullmatch(form, words, re.IGNORECASE))
    return next(topics, "review" if title else None)


def topic_of_lead(paragraph: str) -> Topic | None:
    """Of the list that `paragraph` leads into."""
    last = sentences(paragraph)[-1]
    if topic := topic_of(last):
        return topic
    if names_problems(last):
        return "problems"
    return "summary" if describes(last) and last.endswith(":") else None


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+(?=[^a-z])|\n\s*\n", text.strip())


def is_numbered(heading: str) -> bool:
    """Whether it is marked as one finding: "2. ...", "Bug: ..." or "[P1] ..."."""
    return bool(_NUMBERED.match(heading))


def describes(text: str) -> bool:
    """Whether it opens as an account of the change, or of the review."""
    return bool(_DESCRIBES.match(text)) and not objects(text)


def objects(text: str) -> bool:
    return bool(_OBJECTION.search(text))


def finds_nothing(sentence: str) -> bool:
    return bool(_CLEAN.search(sentence)) and not objects(sentence)


def is_all_clear(text: str) -> bool:
    """Stronger than `finds_nothing`: "no major issues" leaves room for minor ones."""
    clean = _CLEAN.search(text)
    return clean is not None and clean[1] == "" and not objects(text)


def opens_with_approval(text: str) -> bool:
    return bool(_CLEAN.search(sentences(text)[0]) or _PRAISE.match(text))


def names_problems(text: str) -> bool:
    return bool(re.search(rf"(?i)\b{PROBLEMS}\b", text))


def is_label(text: str) -> bool:
    """Whether it only names a part of a review, such as "Verdict" or "Security"."""
    is_part = re.fullmatch(rf"{_TOPICS['summary']}|{_TOPICS['praise']}|(?:code )?review", text)
    is_aspect = re.fullmatch(r"issues|findings|security|performance|correctness|style", text)
    return bool(is_part or is_aspect)


def is_field(text: str) -> bool:
    """Whether it opens with a short label, such as "Root cause:"."""
    return bool(_FIELD.match(text))


def foretells_exception(line: str) -> bool:
    """Whether it says what code will do, as in "KeyError: `total` crashes"."""
    return bool(_NAMED_EXCEPTION.match(line))


def is_error(line: str) -> bool:
    return bool(_ERROR.match(line))


def admits_failure(text: str) -> bool:
    return bool(_UNABLE.search(text))
