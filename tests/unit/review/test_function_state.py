"""What the description of a function's modules tells apart."""

import jinja2
import pydantic
import pytest

from pytest_eyeful import Finding
from pytest_eyeful.model import Review
from pytest_eyeful.review.function.state import describe


class ChatPrompt(pydantic.BaseModel):
    messages: list[dict[str, str]]


@pytest.mark.parametrize(
    "holding",
    [
        lambda text: jinja2.Template(text + "{{ diff }}"),
        lambda text: jinja2.Template("{% macro tone() %}" + text + "{% endmacro %}"),
        lambda text: ChatPrompt(messages=[{"system": text}]),
        lambda text: Review(findings=(Finding(text),)),
    ],
    ids=["template", "macro", "pydantic", "msgspec"],
)
def test_a_prompt_is_seen_within_a_librarys_object(holding):
    def described(text):
        return describe({"bot": {"PROMPT": holding(text)}})

    assert described("Be strict.") == described("Be strict.") != described("Be lax.")
