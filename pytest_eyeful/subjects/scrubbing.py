"""Takes people, and all that leads to a change's discussion, out of what a reviewer is shown.

The ids of the changes in `pull_requests()` depend on the result. An edit that alters it must raise
`VERSION` in benchmarks/pull_requests/messages.py.
"""

import re

ADDRESS = r"<?[\w.+%\[\]-]+@(?:[\w-]+\.)+[A-Za-z]{2,}\b>?"
_LINK = r"<?https?://(?![\w.-]*(?:localhost|example\.|127\.0\.0\.1))[^\s<>()`\"']*[\w/=]>?"
_NUMBER = (
    r"(?:\b[\w.-]+/[\w.-]+|\b(?i:gh|pr|issue|go|tools))?(?<![&#])#\d+\b"
    r"|\b(?i:gh|pr|pull request|issue|cl|ticket)[ -]?\d{2,}\b"
    r"|\b(?:go\.dev|github\.com)/\S*(?:issues?|pull|cl)/\d+\S*"
    r"|\bGHSA(?:-\w{4}){3}|\b(?!(?:UTF|SHA|ISO|RFC|AES|IEEE|PEP|CRC|CWE)-)[A-Z]{2,}-\d{3,}[\d-]*\b"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
)
_HANDLE = r"(?<![\w`'\"/{@])@[A-Za-z\d][\w-]*(?![\w/(`-]|\.\w)"
_CREDIT = (
    r"\b(?i:thanks(?: to)?|(?:reported|found|spotted|suggested|authored|reviewed)[ -]by)\s"
    r"(?:@[\w-]+|[A-Z][\w'-]+(?: [A-Z][\w'-]+)*)"
)
GONE = "\0"
_LEAD = r"(?i:\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|updates|for|by|in|from):? +)"


def handles(text: str, code: str) -> set[str]:
    """Give a pattern for each person whom `text` mentions. An @word that `code` holds is none."""
    return {rf"{each}(?![\w-])" for each in re.findall(_HANDLE, text) if each not in code}


def scrubbed(text: str, names: set[str]) -> str:
    """Remove addresses, links, thanks, numbers of issues, and whatever matches one of `names`."""
    text = re.sub(r"!?\[([^\[\]]*)\]\(https?://[^\s)]*\)", r"\1", text)
    for pattern in (ADDRESS, _LINK, _CREDIT, _NUMBER, *sorted(names, reverse=True)):
        text = re.sub(pattern, GONE, text)
    # What only served to introduce or enclose a removed part goes with it.
    text = re.sub(rf"{_LEAD}{GONE}", GONE, text)
    text = re.sub(rf"{GONE}(?:(?:,| and|) *{GONE})+", GONE, text)
    text = re.sub(rf"[(\[`]{GONE}[)\]`]", GONE, text)
    text = re.sub(rf"(?m)^[^\w\n]*{GONE}[^\w\n]*$\n?", "", text)
    text = re.sub(rf"(?m)^{GONE}[:.,]? *| *{GONE}", "", text)
    return re.sub(r"\n\s*\n", "\n\n", text).strip()
