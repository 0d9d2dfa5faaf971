"""Reads a title and a body from one commit, less its people and all that leads to its discussion.

Only that commit is read, so that the text, and with it the change's id, is the same everywhere.
"""

import re

from pytest_eyeful.subjects.scrubbing import GONE, handles, scrubbed

VERSION = 1
"""Raise it when an edit changes the result. Users then pay again for the reviews that differ."""

_MERGE = re.compile(r"\AMerge (pull request|branch|remote-tracking|commit|PR) .*\s*")
_PERSON = re.compile(r"(?m)^(?:author|committer|[ \t]*[\w-]+-[Bb]y:) +([^<\n]*[^<\s]) *<")
_TRAILER = re.compile(
    r"(?mi)^[ \t>*-]*(?:[\w-]+-(?:by|with|id|on|to|url|session|result|submit|queue|bypass|trybots)"
    r"|\w+-revid|github-[\w-]+|ai-\w+|cc|authors?|reviewers?|approvers?|link|committed via):.*\n?"
    r"|^\W*(?:generated|made|created) (?:with|by) \[.*\n?|^[ \t]*-{3,}[ \t]*$"
)
_COMMENT = re.compile(r"(?s)<!--.*?-->")


def title_and_body(commit: str, diff: str) -> tuple[str, str]:
    """`commit` is the commit's own text, with its header."""
    message = re.sub(f"\r|{GONE}|&#8203;", "", commit).partition("\n\n")[2].strip()
    # A name of one word may be any word, such as "root" or "test".
    names = {re.escape(name) for name in _PERSON.findall(commit) if " " in name}
    names |= handles(message, diff)
    title, _, body = _MERGE.sub("", message).partition("\n")
    body = _TRAILER.sub("", _COMMENT.sub("", body))
    return scrubbed(title, names), scrubbed(body, names)
