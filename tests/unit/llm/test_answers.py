import contextlib

from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.llm import answers


class Answer(Struct):
    reason: answers.Sentence
    same_issue: bool


YES = '{"reason": "One fault.", "same_issue": true}'


@given(st.text("{}[]\"':, truefals`\n<>/think", max_size=60), st.booleans())
def test_any_reply_gives_a_verdict_or_a_clear_error(noise, whole):
    with contextlib.suppress(Unreadable):
        assert answers.parse(noise + YES * whole, Answer).same_issue
        assert whole
