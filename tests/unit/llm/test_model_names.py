import pytest
from kit.records import record

from pytest_eyeful.llm.model_names import is_another_model
from pytest_eyeful.model import Review
from pytest_eyeful.report.notes import notes_on


@pytest.mark.parametrize(
    ("asked", "answered", "differs"),
    [
        ("gpt-4o", "gpt-4o-mini-2024-07-18", True),
        ("claude-sonnet-4", "claude-sonnet-4-5-20250929", True),
        ("qwen3:8b", "qwen3:4b", True),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", True),
        ("gpt-4", "gpt-4o", True),
        ("gpt-5", "gpt-5.1-2025-11-13", True),
        ("deepseek-v3", "deepseek-v3.1", True),
        ("gemini-2.5-flash", "gemini-2.5-flash-lite", True),
        ("gemini-flash-latest", "gemini-2.5-pro", True),
        ("claude-3-5-haiku-latest", "claude-haiku-4-5", True),
        ("llama-3.1-405b", "llama-3.1-8b", True),
        ("ft:gpt-4o-mini:shop::9aB", "gpt-4o-mini", True),
        ("openrouter/auto", "openai/gpt-4o", True),
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("gpt-4.1", "openai/gpt-4.1-2025-04-14", False),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", False),
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929", False),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", False),
        ("claude-sonnet-4-5", "bedrock/eu.anthropic.claude-sonnet-4-5-20250929-v1:0", False),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022", False),
        ("gemini-2.5-flash", "models/gemini-2.5-flash-preview-05-20", False),
        ("gemini-2.0-flash", "gemini-2.0-flash-001", False),
        ("gemini-flash-latest", "gemini-2.5-flash-preview-09-2025", False),
        ("text-embedding-ada-002", "text-embedding-ada-002-v2", False),
        ("llama3.1", "llama3.1:latest", False),
        ("qwen3:latest", "qwen3:8b", False),
        ("qwen3:8b", "Qwen/Qwen3-8B", False),
        ("openai/gpt-oss-120b:groq", "openai/gpt-oss-120b", False),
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
    [note] = notes_on([record(1, review=Review(answered_as=(("big", "small"),)))])
    assert "in 1 review by mine, the server answered as small" in note
    assert "when it was asked for big" in note
