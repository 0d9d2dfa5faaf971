"""Prose that is split by rule. A change to any answer here needs a new `rules.VERSION`."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Change, Review, Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.prose import reader
from pytest_eyeful.review.reviewer import Request

DIFF = "".join(
    f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-a\n+b\n"
    for path in ("cart.py", "Dockerfile", "my docs/tax rates.txt")
)


@pytest.fixture
def split(context):
    trial = Trial("shop", "judge", "mine", "s0", 1, "shop", 1, 1)
    request = Request(Change("c", diff=DIFF), trial, context, Reader())

    def findings(text, fields=None):
        review = Review(output=textwrap.dedent(text))
        return reader.read(review, request, "/checkout", fields).findings

    return findings


REVIEWS = {
    "codex": """
        The patch breaks empty carts.

        Full review comments:

        - [P1] Guard the division — /checkout/cart.py:12-14
          An empty cart divides by zero.

          It is called from tax.py:90.

        - [P2] Round once — /checkout/tax.py:3-3
          Rounding twice loses a cent.
    """,
    "sections": """
        # Code Review

        ## Summary
        - Adds `total()` to cart.py:10
        - Moves the rates

        ## Strengths
        ### Naming
        - Clear names in cart.py:1

        ## Critical issues
        1. **Division by zero** (`cart.py`, line 12): the cart may be empty.
           - Fix: return 0
        2. Line 3 of `tax.py` rounds twice.

        ## Minor issues
        None.

        ## Conclusion
        Fix cart.py:12 first.
    """,
    "a heading each": """
        ## Findings

        ### 1. Division by zero
        **File:** `cart.py`
        **Line:** 12

        - The cart may be empty
        - Nothing checks it

        **Fix:**
        ```python
        # Guard it, as in other.py:7
        - 1
        ```

        ### Rounding happens twice
        See tax.py:3.
        #### Suggested fix
        Round once.

        ### Security
        No issues found.
    """,
    "a heading for each file": """
        ### `cart.py`
        - Line 12: divides by zero
        - Good use of a generator.
        ### tax.py
        * L3: rounds twice
    """,
    "nested under files": """
        - `cart.py`:
          - line 12: divides by zero
        - **tax.py**
          - line 3: rounds twice
    """,
    "bold titles": """
        **1. Division by zero**

        In cart.py:12 the cart may be empty.

        **2. Rounding**

        In tax.py:3 it rounds twice.

        **Overall**

        Nice work.
    """,
    "places as headings": "## cart.py:12\nBad.\n## tax.py:3\nToo.\n## What looks good\n- Names",
    "lines": "cart.py:12: divides by zero\r\ntax.py:3:7: error: rounds twice\r\n",
    "table": """
        | File | Line | Issue |
        |---|---|---|
        | `cart.py` | 12 | Divides by zero |
        | tax.py | 3 | Rounds twice |
        | rates.py | - | No issues |
    """,
    "labelled fields": """
        - **File:** cart.py
        - **Line:** 12
        - **Issue:** divides by zero

        - **File:** tax.py
        - **Line:** 3
        - **Issue:** rounds twice
    """,
    "lists that are led in": """
        This change does the following:
        - adds a total

        I found two problems:
        - cart.py:12 divides by zero

        Also, tax.py:3 rounds twice.
    """,
    "steps below a paragraph": """
        cart.py:12 divides by zero. To fix it:
        - check the length
        - return 0

        The rounding in tax.py:3 is done twice.
    """,
    "paragraphs": """
        I read the change, and it is tidy.

        An empty cart divides by zero at cart.py:12, where `self.items` has no guard.

        No issues in the tests, but `tax.py` rounds twice on line 3.
    """,
    "quoted JSON": """
        - cart.py:12 returns `{"message": error}` and not
          ```
          []
          ```
        - tax.py:3 rounds twice
    """,
    "under a title that says summary": "# Review summary\n- cart.py:12 is wrong\n- tax.py:3 too",
    "in a fence": "```markdown\n- cart.py:12 divides by zero\n- tax.py:3 rounds twice\n```",
    "partly in a fence": "```\n- cart.py:12 is wrong\n```\n\n- tax.py:3 too\n\n```\n- 1\n```",
    "fences in a fence": "```\n- cart.py:12 is wrong\n```\n- 1\n```\n- tax.py:3 too\n```",
    "a quoted document": '- cart.py:12 sends `{"findings": [{"message": "a"}]}`\n- tax.py:3 too',
    "a quoted empty document": '- cart.py:12 sends\n```\n{"findings": []}\n```\n- tax.py:3 too',
    "approval that turns": "- cart.py:12 looks fine, and then throws\n- tax.py:3 rounds twice",
    "one in the summary": "## Nits\n- cart.py:12 is slow\n## Summary\nNow tax.py:3 raises.",
    "next steps": "No major bugs.\n## Next steps\n- cart.py:12 crashes\n- tax.py:3 is wrong",
    "fields of any name": """
        ### Empty carts
        - **File:** cart.py
        - **Line:** 12
        - **Root cause:** no guard
        ### Rounding
        - **Location:** tax.py:3
        - **What to do:** round once
    """,
    "praise first": """
        **What is working well:**
        - The tests read like a manual

        **Problems:**
        - cart.py:12 has no guard
        - tax.py:3 rounds twice
    """,
    "after thinking": "<think>- a.py:1?</think>\n- cart.py:12 is wrong\n- tax.py:3 is too",
}


@pytest.mark.parametrize("shape", REVIEWS)
def test_each_shape_gives_the_same_two_findings(split, shape):
    assert [finding.place for finding in split(REVIEWS[shape])] == ["cart.py:12", "tax.py:3"]


def test_a_finding_keeps_its_whole_text_its_range_and_its_severity(split):
    first, second = split(REVIEWS["codex"])
    assert (first.end_line, first.severity, second.severity) == (14, "P1", "P2")
    assert first.message.endswith("divides by zero.\n\nIt is called from tax.py:90.")
    assert {finding.severity for finding in split(REVIEWS["sections"])} == {"Critical"}


@pytest.mark.parametrize(
    ("said", "place"),
    [
        ("[cart.py](cart.py#L12-L14) is wrong", ("cart.py", 12, 14)),
        ("Wrong in `cart.py` (lines 12–14)", ("cart.py", 12, 14)),
        ("Lines 12 to 14 in cart.py are wrong", ("cart.py", 12, 14)),
        ("cart.py:12 - 3 items are lost", ("cart.py", 12, None)),
        ("Dockerfile:2 runs as root", ("Dockerfile", 2, None)),
        ("`my docs/tax rates.txt:4` is stale", ("my docs/tax rates.txt", 4, None)),
        ("carts.py:12 is in no such file", ("carts.py", 12, None)),
        ("`os.path` and example.com:443 are wrong in cart.py.", ("cart.py", None, None)),
        ("No check for an empty cart", (None, None, None)),
        ("No regression test covers it", (None, None, None)),
        ("Error handling is missing", (None, None, None)),
        ("Good idea, but it divides by zero", (None, None, None)),
        ("cart.py:12 looks fine; an empty cart crashes", ("cart.py", 12, None)),
        ("ZeroDivisionError: cart.py:12 has no guard", ("cart.py", 12, None)),
    ],
)
def test_one_item(split, said, place):
    [finding] = split(f"- {said}")
    assert (finding.message, finding.path, finding.line, finding.end_line) == (said, *place)


@pytest.mark.parametrize(
    "said",
    [
        "No issues found.",
        "LGTM!",
        "I couldn\u2019t find any bugs in this change.",
        "I did not identify any discrete, actionable issues. The tests could not be run.",
        "## Summary\n- Adds a total in cart.py:12\n\n## Issues\n- None\n",
        "No issues found.\n\n- The change is small\n- Tests cover it",
        "## Review\nThe change renames a variable in cart.py.\n\n## Verdict\nLooks good to me.",
        "### Findings\nNo findings.",
        "I read the patch and it looks fine.\n\n- The code is tidy\n- All tests pass\n\nLGTM",
        "## Correctness\nThe maths is correct.\n## Style\nNothing of note.\n## Verdict\nNo bugs.",
        'Here is my review:\n```json\n{"findings": []}\n```',
        '{"findings": []}',
    ],
)
def test_a_review_that_says_it_found_nothing(split, said):
    assert split(said) == ()


@pytest.mark.parametrize(
    "said",
    [
        "",
        " \n---\n",
        "<think>hm</think>",
        "Error: rate limit exceeded",
        "- Error: rate limit exceeded",
        'API Error: 529 {"type": "overloaded"}',
        "- cart.py:12 divides by zero\n\nAPI Error: Connection lost",
        'Traceback (most recent call last):\n  File "cart.py", line 12\nKeyError: 1',
        "Error: could not open cart.py",
        "Error: timed out. No issues found.",
        "I couldn't access the diff, so I have no findings.",
        "I am unable to review this:\n- the diff is empty\n- git is missing",
        "<html><h1>502 Bad Gateway</h1></html>",
        "Please log in first.",
        "Request failed.\n- Check your key\n- Try again later",
        "## Summary\n- Adds a total",
        "## Findings\n",
        "No major issues. The total is wrong for an empty cart.",
        "Let me look at the diff.",
        "Unable to connect to the server. No issues found.",
        "The upstream went away. No findings.",
        "Review aborted: too many files. No problems found.",
        "You have used up your monthly quota. Options:\n- Buy more\n- Wait",
        "Nothing came through. Send me:\n1. The patch\n2. Its tests",
        "FileNotFoundError: cart.py is missing",
        '{"error": "overloaded"}',
        '{"findings": [{"message": "cut',
        '{"type": "result", "is_error": true, "result": "No issues found."}',
    ],
)
def test_an_error_or_a_non_answer_is_never_read_as_a_review(split, said):
    with pytest.raises(Unreadable):
        split(said)


@pytest.mark.parametrize(
    "said",
    [
        "Largely looks fine. One slip: an empty cart gives NaN.",
        "No security problems. The total is now off by a cent.",
        "No style issues.",
        "No issues found:\n- The caller handles an empty cart",
        "No naming issues. In cart.py, the total is off by a cent.",
        "## Security\nNo issues.\n## Verdict\nDo not merge: the total is off.",
        "The change removes the guard, so an empty cart gives NaN. LGTM.",
        "No issues found.\n- An empty cart gives NaN",
        "- cart.py:12 looks fine until the cart is empty\n- tax.py:3 rounds twice",
        "## Summary\ncart.py:12 now gives NaN.\n## Nits\n- tax.py:3 is slow",
        'An empty cart gives NaN, and the API sends `{"findings": []}`.',
    ],
)
def test_where_the_rules_cannot_tell_they_give_no_number(split, said):
    with pytest.raises(Unreadable, match=r"Name a model for the judge, or .* print JSON"):
        split(said)


@pytest.mark.parametrize(
    ("said", "paths"),
    [
        ("No typing issues.\n\n- cart.py gives NaN\n- `rate` is unused", ["cart.py", None]),
        ("No naming issues. In cart.py, an empty cart crashes.", ["cart.py"]),
        ("KeyError: `total` in cart.py throws for an unknown item.", ["cart.py"]),
    ],
)
def test_a_finding_with_no_line_is_kept(split, said, paths):
    assert [finding.path for finding in split(said)] == paths


def test_the_text_below_a_numbered_title_belongs_to_it(split):
    [finding] = split("**1. Off by one** — `cart.py:12`\n\nThe subtraction is gone.")
    assert (finding.place, finding.message[-8:]) == ("cart.py:12", "is gone.")


def test_one_clean_section_does_not_clear_another(split):
    said = "## Security\nNo issues found.\n## Error handling\n- Exceptions are swallowed"
    assert [finding.message for finding in split(said)] == ["Exceptions are swallowed"]


def test_prose_within_an_agents_events(split):
    said = "- cart.py:12 divides by zero"
    result = json.dumps({"type": "result", "is_error": False, "result": said})
    events = "\n".join(json.dumps({"part": {"text": text}}) for text in ("Looking.", said))
    assert split(result) == split(events, {"findings": "part.text"}) == split(said)


PIECES = ["- ", "1. ", "## ", "**", "\n", "\n\n", "  ", "```", "|", "---", ":", "cart.py", ":12"]


@given(st.lists(st.sampled_from([*PIECES, "Summary", "Issues", "Fix", "wrong", "line 3"])))
def test_text_that_never_says_all_is_well_gives_findings_or_is_refused(split, pieces):
    try:
        findings = split("".join(pieces))
    except Unreadable:
        return
    assert findings
    assert all(finding.message.strip() for finding in findings)
