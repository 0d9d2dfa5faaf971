import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from pytest_eyeful.llm.endpoint import ResolvedEndpoint
from pytest_eyeful.llm.secrets import credentials_among, credentials_in, redact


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
        ("SERVICEKEY", "x9Kq2mZ7pL4w", True),
        ("APIKEY_PROD", "x9Kq2mZ7pL4w", True),
        ("PORTKEY_CONFIG", "pc-review-8f3a21", False),
        ("GH_PAT", "x9Kq2mZ7pL4w", True),
        ("SERVICE_CREDENTIALS", "correct horse", True),
        ("DATABASE_URL", "postgres://bot:hunter2@db/x", True),
        ("ANYTHING", "ghp_a1B2c3D4e5F6", True),
        ("ANYTHING", "x9Kq2mZ7pL4wR8tY3vB6nC1d", True),
        ("ANYTHING", "0123456789abcdef" * 2, True),
        ("ANYTHING", "Server=db;Password=correct-horse", True),
        ("ANYTHING", '{"private_key": "correct horse"}', True),
        ("FILE_PAT", "src/**/*.py", False),
        ("DATABASE_URL", "postgres://postgres@db:5432/shop?sslmode=require", False),
        ("RULES_COMMIT", "0123456789abcdef0123" * 2, False),
        ("CHECKER", "getUserByIdOrNullIfNotSet2", False),
        ("MODEL", "Qwen/Qwen3-Coder-480B-A35B-Instruct", False),
        ("PROMPT", "Basic understanding helps. Flag any password: hard-coded ones first.", False),
    ],
)
def test_only_credentials_are_secret(name, value, is_secret):
    assert bool(credentials_among({name: value})) == is_secret


def test_a_dummy_key_and_ordinary_headers_are_no_secrets():
    headers = {"x-team": "code-reviewers", "authorization": "Basic dXNlcjpwYXNz"}
    assert ResolvedEndpoint("m", "http://127.0.0.1", "anything", headers).secrets == [
        "Basic dXNlcjpwYXNz"
    ]
    assert ResolvedEndpoint("m", "http://127.0.0.1", "my-real-key").secrets == ["my-real-key"]


@pytest.mark.parametrize(
    "holder",
    [
        "https://host/v1?api-version=1&api-key={}",
        "https://bot:{}@host/v1",
        "https://{}@host/shop.git",
        "review --token {} --effort high",
        "review --api-key={}",
        "curl -H 'X-Api-Key: {}'",
        "Bearer {}",
    ],
)
def test_a_credential_is_found_within_a_text(holder):
    found = credentials_in(holder.format("x9Kq2mZ7pL4w"))
    assert redact("high effort x9Kq2mZ7pL4w at host", found) == "high effort [redacted] at host"


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(json.dumps(text))[3:-3],
        lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("&", "\\u0026"),
        lambda text: repr(text)[1:-1],
        lambda text: quote(text, safe=""),
        lambda text: quote(quote(text)),
        lambda text: base64.b64encode(text.encode()).decode(),
        quote_plus,
        html.escape,
    ],
)
def test_a_secret_is_removed_however_it_is_spelled(spell):
    secret = "a/b+c \"d' é&\\e\nf=0"
    assert redact(f"<{spell(secret)}>", [secret]) == "<[redacted]>"


def test_a_long_value_is_classified_at_once():
    assert credentials_among({"MY_KEY": "a" * 10_000 + "1!" * 10_000 + "xY9z"})
