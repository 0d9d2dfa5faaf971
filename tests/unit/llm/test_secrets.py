import pytest

from pytest_eyeful.llm.endpoint import Endpoint
from pytest_eyeful.llm.secrets import credentials_among


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("PROMPT_KEY", "division_by_zero", False),
        ("PROMPT_KEY", "security-v2", False),
        ("FOCUS_KEYWORDS", "empty basket, discount", False),
        ("MAX_TOKENS", "10000000", False),
        ("TOKENIZER", "sentencepiece", False),
        ("OPENAI_API_KEY", "anything", False),
        ("EFFORT", "x9Kq2mZ7pL4w", False),
        ("OPENAI_API_KEY", "sk-made-up-key", True),
        ("GITHUB_TOKEN", "ghp_a1B2c3D4e5F6", True),
        ("DB_PASSWORD", "correct horse", True),
        ("SERVICE_KEY", "x9Kq2mZ7pL4w", True),
    ],
)
def test_only_credentials_are_secret(name, value, is_secret):
    assert bool(credentials_among({name: value})) == is_secret


def test_a_dummy_key_and_ordinary_headers_are_no_secrets():
    headers = {"x-team": "code-reviewers", "authorization": "Basic dXNlcjpwYXNz"}
    assert Endpoint("m", "http://127.0.0.1", "anything", headers).secrets == ["Basic dXNlcjpwYXNz"]
    assert Endpoint("m", "http://127.0.0.1", "my-real-key").secrets == ["my-real-key"]


def test_a_long_value_is_classified_at_once():
    assert credentials_among({"MY_KEY": "a" * 10_000 + "1!" * 10_000 + "xY9z"})
