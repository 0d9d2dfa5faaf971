import pytest

from pytest_eyeful import Defect, Finding, judges
from pytest_eyeful.ratings import as_share
from pytest_eyeful.review.github.conversation import Post
from pytest_eyeful.review.github.findings import _finding


@pytest.mark.parametrize(
    ("body", "severity", "confidence"),
    [
        ("Off by one.\n\n**Severity:** High | **Confidence:** 85%", "High", 0.85),
        ("Off by one (severity: low, confidence: 0.4).", "low", 0.4),
        ("Off by one <!-- confidence: 8/10 -->", None, 0.8),
        ("**Severity**: `minor`", "minor", None),
        ("[P1] Off by one", "P1", None),
        ("![medium](https://example.com/m.svg)\n\nOff by one", "medium", None),
        ("🔴 **Critical:** off by one", "Critical", None),
        ("**Bug** off by one", None, None),
        ("High values overflow, and `confidence: 0.5` is ignored", None, None),
        ("Off by one\n```suggestion\nseverity: high\nconfidence: 1\n```", None, None),
        ("Confidence: 8 out of 10", None, 0.8),
        ("Confidence: 0,85", None, 0.85),
        ("Confidence score: 4/5", None, 0.8),
        ("Confidence: 87.5 %", None, 0.875),
        ("Confidence: 9", None, None),
        ("Confidence: 1", None, 1),
        ("Confidence: 1 (scale 1-5)", None, None),
        ("Confidence: 80-90%", None, None),
        ("Confidence: 3 out of 4", None, None),
        ("The alert has severity: low, so nobody is paged.", None, None),
        ("The alert has severity: low.\n\n**Severity:** critical", "critical", None),
        ("This sets confidence = 0.2, and min_confidence: 0.3.\nConfidence: 90%", None, 0.9),
        ('It sends {"severity": "low"}.', None, None),
        ("Severity: low\nSeverity: high", None, None),
        ("Severity: 🔴 High · Confidence: 0.85\r\nOff by one", "High", 0.85),
        ("<b>Severity:</b> High <b>Confidence:</b> 90%", "High", 0.9),
        ("### Off by one\n\n**High Severity**\n\nIt skips the last.", "High", None),
        ("**High Severity** Off by one", "High", None),
        ("_⚠️ Potential issue_ | _🟠 Major_\n\nOff by one", "Major", None),
        ('<!-- {"id": 3, "severity": "high", "confidence": 0.9} -->Off by one', "high", 0.9),
        ('<a href="#"><img alt="P1" src="p1.svg"></a> **Off by one**', "P1", None),
        ("**High** values overflow", None, None),
        ("[error](https://example.com) is never set", None, None),
    ],
)
def test_a_comment_is_rated_only_where_it_says_so(body, severity, confidence):
    found = _finding([Post(id=1, kind="inline", body=body, path="a.py", line=1, side="RIGHT")])
    found = as_share(found)
    assert (found.severity, found.confidence) == (severity, confidence)


@pytest.mark.parametrize(
    "rating",
    [
        "**Severity:** high | **Confidence:** 90%\n\n",
        "**Severity:** high | **Confidence:** very high - ",
        "_⚠️ Potential issue_ | _🟠 Major_\n\n",
    ],
)
def test_ratings_are_no_words_in_common(rating):
    def matches(message):
        defect = Defect(f"{rating}Division by zero when the list is empty", "a.py", 2)
        return judges.Lexical().compare(Finding(rating + message, "a.py", 2), defect).match

    assert not matches("Please add a docstring.")
    assert matches("An empty list divides by zero.")
