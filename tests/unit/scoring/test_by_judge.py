import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from pytest_eyeful import Change, Defect, Finding, Review, Subject, judges
from pytest_eyeful.scoring.by_judge import ByJudge


class Letters:
    """A finding matches each defect whose letter it holds."""

    def compare(self, finding, defect):
        return judges.Verdict(defect.description in finding.message, "by letter")


def score(messages, letters="abcd"):
    subject = Subject("s", "p", Change("c"), tuple(map(Defect, letters)))
    return ByJudge(subject).score(Review(tuple(map(Finding, messages))), Letters())


reviews = st.lists(st.text("abcdx", min_size=1, max_size=3), max_size=6)


@given(reviews, st.randoms())
def test_matching_is_one_to_one_maximal_and_blind_to_order(messages, random):
    found = score(messages)
    table = [[letter in message for message in set(messages) | {""}] for letter in "abcd"]
    best = sum(table[i][j] for i, j in zip(*linear_sum_assignment(table, True), strict=True))
    assert found.valid == len(found.found) == best
    assert found.reported == len(messages)
    assert score(random.sample(messages, len(messages))).found == found.found


@given(reviews.filter(bool))
def test_repeating_a_finding_earns_nothing(messages):
    assert score([*messages, messages[0].upper().lower() + " "]).valid == score(messages).valid


def test_grades_say_why(snapshot):
    assert [
        (g.valid, g.defects, g.reason) for g in score(["ab", "a", "a", "ax", "x"]).grades
    ] == snapshot


class Fits:
    """A finding gives its strength for each defect. 0 is no match."""

    def compare(self, finding, defect):
        strength = float(finding.message.split()[int(defect.description)])
        return judges.Verdict(strength > 0, "", strength)


@pytest.mark.parametrize(
    ("messages", "valid", "reported"),
    [
        ([".30 .33"], 0, 0),
        ([".30 .33", "0 .71"], 1, 1),
        ([".30 .68", "0 .71"], 0, 1),
        ([".30 .33", ".30 .71"], 0, 1),
        ([".30 .33", "0 .71", ".5 0"], 1, 2),
        ([".30 .33", ".31 .34", "0 .71"], 1, 2),
    ],
)
def test_an_optional_defect_that_is_clearly_anothers_withholds_no_credit(messages, valid, reported):
    subject = Subject("s", "p", Change("c"), (Defect("0"), Defect("1", counted=False)))
    for order in (messages, messages[::-1]):
        found = ByJudge(subject).score(Review(tuple(map(Finding, order))), Fits())
        assert (found.valid, len(found.found), found.reported) == (valid, valid, reported)
