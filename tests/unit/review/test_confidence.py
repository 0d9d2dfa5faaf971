import pytest

from pytest_eyeful import Finding, Review
from pytest_eyeful.model import Record, Trial
from pytest_eyeful.ratings import as_share, on_their_reviewers_scale
from pytest_eyeful.review.formats.items import to_finding


def reviews_with(*written, name="confidence"):
    """Give the findings of one reviewer, which says one thing in each review."""
    said = (as_share(to_finding({"title": "Off by one", name: each})) for each in written)
    records = on_their_reviewers_scale(
        [
            Record(
                1,
                Trial("shop", "judge", "mine", f"s{n}", 1, "shop", 1, 1),
                "scored",
                review=Review((finding,)),
            )
            for n, finding in enumerate(said)
        ]
    )
    assert on_their_reviewers_scale(records) == records
    return [record.review.findings[0] for record in records]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *[(each, 0.85) for each in (0.85, "0.85", ".85", "0,85", 85, "85", "85%", " 85 % ")],
        *[(1, 1.0), (0, 0.0), ("1%", 0.01), ("0.5%", 0.005), (100, 1.0), (1e-05, 0.00001)],
        *[("8/10", 0.8), ("4/5", 0.8), ("8 out of 10", 0.8), ("9%", 0.09), ("150%", None)],
        *[(each, None) for each in ("high", "", None, True, -0.2, 101, "nan", [0.8], {"a": 1})],
    ],
)
def test_a_confidence_is_a_share_or_is_unknown(written, read):
    [finding] = reviews_with(written)
    assert finding.confidence == read


@pytest.mark.parametrize(
    ("written", "shares", "unscaled"),
    [
        ([9], [None], [9]),
        (["10", 4.5, 1], [None, None, 1], [10, 4.5]),
        ([9, 0.4, "80%"], [None, 0.4, 0.8], [9]),
        ([85, 60, 10, 5, 0], [0.85, 0.6, 0.1, 0.05, 0], []),
        ([9, 2, 85], [None, None, 0.85], [9, 2]),
        ([0.59, 0.3, 1.0, 98], [0.59, 0.3, 1, 0.98], []),
        ([85, 1, 1, 1], [0.85, None, None, None], [1, 1, 1]),
        ([1, 0.5, "70%"], [1, 0.5, 0.7], []),
    ],
)
def test_a_small_number_is_read_only_where_its_reviewer_shows_the_scale(written, shares, unscaled):
    findings = reviews_with(*written)
    assert [each.confidence for each in findings] == shares
    assert [each.unscaled for each in findings if each.confidence is None] == unscaled
    assert list(map(as_share, findings)) == findings


def test_a_plugins_own_findings_are_put_on_the_scale_too():
    given = [Finding("Off by one", confidence=each) for each in (85, "40%", "high")]
    assert [each.confidence for each in map(as_share, given)] == [0.85, 0.4, None]


def test_the_name_that_codex_gives_it_is_read():
    assert reviews_with(0.7, name="confidence_score")[0].confidence == 0.7
