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
