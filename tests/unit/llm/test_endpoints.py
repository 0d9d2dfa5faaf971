import pytest

from pytest_eyeful import Endpoint
from pytest_eyeful.errors import Halt
from pytest_eyeful.llm.endpoint import Endpoints


def test_no_other_key_or_endpoint_is_picked_up(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-someone-elses")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1")
    assert Endpoints().reviewers is Endpoints().judge is None
    monkeypatch.setenv("EYEFUL_MODEL", "m")
    with pytest.raises(Exception, match="EYEFUL_BASE_URL must be"):
        _ = Endpoints().reviewers
    monkeypatch.setenv("EYEFUL_BASE_URL", "http://127.0.0.1:2/v1")
    assert Endpoints().reviewers.api_key == ""
    monkeypatch.setenv("EYEFUL_API_KEY", "ours")
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "j")
    assert (Endpoints().judge.model, Endpoints().judge.api_key) == ("j", "ours")
    monkeypatch.setenv("EYEFUL_JUDGE_BASE_URL", "http://127.0.0.1:3/v1")
    assert Endpoints().judge.api_key == ""


def test_the_judges_key_serves_a_borrowed_model_unless_it_is_for_another_host(monkeypatch):
    monkeypatch.setenv("MY_KEY", "the-reviewers")
    monkeypatch.setenv("EYEFUL_JUDGE_API_KEY", "the-judges")
    own = [Endpoint("m", base_url="http://127.0.0.1:2/v1", key_env="MY_KEY")]
    assert Endpoints(own).judge.api_key == "the-judges"
    assert Endpoints(own).for_reviewer(own[0]).api_key == "the-reviewers"
    monkeypatch.setenv("EYEFUL_BASE_URL", "http://127.0.0.1:3/v1")
    with pytest.raises(Halt, match=r"EYEFUL_JUDGE_API_KEY .* Set EYEFUL_JUDGE_BASE_URL"):
        _ = Endpoints(own).judge


def test_a_reviewers_key_does_not_follow_its_model_to_the_judges_address(monkeypatch):
    monkeypatch.setenv("MY_KEY", "the-reviewers")
    own = [Endpoint("m", base_url="http://127.0.0.1:2/v1", key_env="MY_KEY")]
    judge = Endpoints(own).for_judge(None)
    assert (judge.model, judge.host, judge.api_key) == ("m", "127.0.0.1:2", "the-reviewers")
    monkeypatch.setenv("EYEFUL_JUDGE_BASE_URL", "http://127.0.0.1:3/v1")
    judge = Endpoints(own).for_judge(None)
    assert (judge.model, judge.host, judge.api_key) == ("m", "127.0.0.1:3", "")


def test_the_judges_headers_serve_a_borrowed_model(monkeypatch):
    monkeypatch.setenv("EYEFUL_HEADERS", '{"X-Team": "of no address"}')
    own = [Endpoint("m", base_url="http://127.0.0.1:2/v1")]
    assert Endpoints(own).judge.headers == {}
    monkeypatch.setenv("EYEFUL_JUDGE_HEADERS", '{"X-Team": "judges"}')
    assert Endpoints(own).judge.headers == {"x-team": "judges"}
    assert Endpoints(own).for_reviewer(own[0]).headers == {}
    monkeypatch.setenv("EYEFUL_BASE_URL", "http://127.0.0.1:3/v1")
    with pytest.raises(Halt, match=r"EYEFUL_JUDGE_HEADERS .* Set EYEFUL_JUDGE_BASE_URL"):
        _ = Endpoints(own).judge


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EYEFUL_BASE_URL", "https://[RESOURCE].invalid/v1"),
        ("EYEFUL_BASE_URL", "http://127.0.0.1:PORT/v1"),
        ("EYEFUL_HEADERS", '{"X-Équipe": "a"}'),
        ("EYEFUL_HEADERS", '["ab"]'),
        ("EYEFUL_JUDGE_HEADERS", "X-Team: a"),
        ("EYEFUL_API_KEY", "two\nlines"),
    ],
)
@pytest.mark.parametrize("own", [None, Endpoint("own")])
def test_a_variable_that_cannot_be_used_is_named(monkeypatch, own, name, value):
    monkeypatch.setenv("EYEFUL_MODEL", "m")
    monkeypatch.setenv("EYEFUL_BASE_URL", "http://127.0.0.1:2/v1")
    monkeypatch.setenv(name, value)
    with pytest.raises(Halt, match=f"{name} must be"):
        Endpoints().for_judge(own)
