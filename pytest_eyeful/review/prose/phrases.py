"""What the wording of a heading or a sentence shows. It knows English only.

In the patterns, a dot stands for either kind of apostrophe.
"""

import re
from typing import Literal

from pytest_eyeful.review.prose.mentions import SEVERITY

Topic = Literal["problems", "review", "summary", "praise"]

_PROBLEMS = r"(?:issues?|bugs?|problems?|findings?|concerns?|defects?|regressions)"
_TOPICS: dict[Topic, str] = {
    "praise": r"strengths?|praise|pros|highlights"
    r"|(?:the )?(?:good|positives?)(?: (?:aspects|points|notes|parts|things|observations))?"
    r"|what(?:.s| is| was| looks| works| went| i)(?: done)? (?:good|well|liked?)|looks good",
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
    rf" ((?:[\w,-]+ ){{0,3}}?){_PROBLEMS}\b(?! (?:is|are) (?!found|identified))"
    r"|\blgtm\b|(?<!not )\blooks? (?:good|fine|correct)\b|\bnothing to (?:report|flag|fix)\b"
    r"|\A\W*(?:none|n/a)(?: found| identified)?\W*\Z"
)
_QUALIFIED = re.compile(rf"(?i){SEVERITY}|serious|significant|security|other|further")
_PRAISE = re.compile(r"(?i)[\s*_]*(?:✅|👍|(?:good|nice|great|excellent|well done|thanks)\b)")
_OBJECTION = re.compile(
    r"(?i)\b(?:but|however|except|although|though|apart from|other than|yet|must|consider|nit"
    r"|should(?! be (?:safe|fine|ok))|missing|wrong|incorrect\w*|fails|crashes|breaks|leaks)\b"
)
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
    r"|\breview (?:failed|was interrupted|timed out)\b"
)
DETAIL = re.compile(
    r"(?i)\W*(?:(?:suggested|proposed|recommended) )?(?:fix|suggestion|recommendation|solution"
    r"|location|file|lines?|severity|priority|impact|why|problem|issue|description|details"
    r"|example|category|evidence)\**(?::|\W*\Z)"
)
"""The label of one part of a finding."""
_NUMBERED = re.compile(rf"(?i)\W*(?:\d+[.):]|{_PROBLEMS}(?: #?\d|:)|\[(?:{SEVERITY})\])")


def topic_of(heading: str) -> Topic | None:
    """None for a heading that says something of its own."""
    words = " ".join(re.findall(r"[^\W\d_][\w'\u2019]*", heading.lower()))
    if _CLEAN.search(heading) and not re.fullmatch(_TOPICS["praise"], words):
        return "summary" if is_all_clear(heading) else "review"
    if re.fullmatch(rf"(?i)\W*{_PROBLEMS} #?\d+\W*", heading):
        return None
    title = re.match(r"(?i)\W*(?:code |pr )?review:", heading)
    topics = (name for name, form in _TOPICS.items() if re.fullmatch(form, words, re.IGNORECASE))
    return next(topics, "review" if title else None)


def topic_of_lead(paragraph: str) -> Topic | None:
    """Of the list that `paragraph` leads into."""
    last = sentences(paragraph)[-1]
    if topic := topic_of(last):
        return topic
    if re.search(rf"(?i)\b{_PROBLEMS}\b", last):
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
    if not clean or clean[1] is None:
        return False
    return not _QUALIFIED.search(clean[1]) and not objects(text)


def approves(sentence: str) -> bool:
    return finds_nothing(sentence) or bool(_PRAISE.match(sentence) and not objects(sentence))


def is_error(line: str) -> bool:
    return bool(_ERROR.match(line))


def admits_failure(text: str) -> bool:
    return bool(_UNABLE.search(text))
