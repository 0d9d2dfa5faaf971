import pytest
from kit.records import record

from pytest_eyeful.llm.model_names import is_another_model
from pytest_eyeful.model import Review
from pytest_eyeful.report import calls


@pytest.mark.parametrize(
    ("asked", "answered", "differs"),
    [
        ("gpt-4o", "gpt-4o-mini-2024-07-18", True),
        ("claude-sonnet-4", "claude-sonnet-4-5-20250929", True),
        ("qwen3:8b", "qwen3:4b", True),
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929", False),
        ("mistral-large-latest", "mistral-large-2411", False),
        ("openai/gpt-4o:nitro", "gpt-4o", False),
        ("local", "models/Qwen3-4B-Q4_K_M.gguf", False),
        ("gpt-4o", "", False),
    ],
)
def test_another_spelling_is_not_another_model(asked, answered, differs):
    assert is_another_model(asked, answered) is differs


def test_the_report_says_that_another_model_answered():
    [note] = calls.notes([record(1, review=Review(answered_as=(("big", "small"),)))])
    assert "in 1 review by mine, the server answered as small" in note
    assert "price are those of big" in note
