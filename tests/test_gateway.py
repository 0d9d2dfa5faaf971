import json
import time

import anthropic
import httpx
import openai
import pytest
from kit import LEXICAL, completion, fraction

from pytest_eyeful.llm.endpoint import for_judge, for_reviewers
from pytest_eyeful.llm.gateway import Gateway
from pytest_eyeful.llm.meter import Meter, read_prices
from pytest_eyeful.model import Spend

CHAT_USAGE = {"prompt_tokens": 100, "completion_tokens": 10}
CHAT_USAGE["prompt_tokens_details"] = {"cached_tokens": 30}
RESPONSE = {
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "hi"}]}],
    "usage": {
        "input_tokens": 100,
        "output_tokens": 10,
        "input_tokens_details": {"cached_tokens": 30},
    },
}
MESSAGE = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "text", "text": "hi"}],
    "usage": {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 10},
}
HELLO = [{"role": "user", "content": "hello"}]
CALL = """
import urllib.request
def call():
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": os.environ["EYEFUL_MODEL"], "max_tokens": 8,
                    "messages": [{"role": "user", "content": "Say hello."}]}).encode(),
        {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})
    return json.load(urllib.request.urlopen(request))
"""


def upstream(request):
    route = request.path.removeprefix("/v1/")
    if not request.body.get("stream"):
        chat = completion("hi") | {"usage": CHAT_USAGE}
        return {"chat/completions": chat, "responses": RESPONSE, "messages": MESSAGE}[route]
    asked = request.body.get("stream_options", {}).get("include_usage", False)
    start = MESSAGE | {"content": [], "usage": MESSAGE["usage"] | {"output_tokens": 1}}
    events = {
        "chat/completions": [{"choices": [{"index": 0, "delta": {"content": "hi"}}]}]
        + [{"choices": [], "usage": CHAT_USAGE}] * asked,
        "responses": [{"type": "response.completed", "response": RESPONSE}],
        "messages": [
            {"type": "message_start", "message": start},
            {"type": "content_block_start", "index": 0, "content_block": MESSAGE["content"][0]},
            {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 10}},
            {"type": "message_stop"},
        ],
    }[route]
    text = "".join(
        (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
        for e in events
    )
    return 200, text.encode(), {"content-type": "text/event-stream"}


def chat(stream):
    reply = openai.OpenAI().chat.completions.create(model="m", messages=HELLO, stream=stream)
    if stream:
        return "".join(chunk.choices[0].delta.content for chunk in reply)
    return reply.choices[0].message.content


def respond(stream):
    reply = openai.OpenAI().responses.create(model="m", input="hello", stream=stream)
    return (list(reply)[-1].response if stream else reply).output_text


def message(stream):
    messages, request = anthropic.Anthropic().messages, {"model": "m", "max_tokens": 9}
    if not stream:
        return messages.create(messages=HELLO, **request).content[0].text
    with messages.stream(messages=HELLO, **request) as events:
        return events.get_final_text()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ask", [chat, respond, message])
def test_the_official_clients_are_passed_through_and_metered(
    model, bench, monkeypatch, ask, stream
):
    model.answer = upstream
    with Gateway(for_reviewers(), bench.meter, ()) as gateway:
        for name, value in gateway.environment().items():
            monkeypatch.setenv(name, value)
        assert ask(stream) == "hi"
    [call], [request] = gateway.visit.calls, model.requests
    assert (call.usage.input_tokens, call.usage.cached_tokens, call.usage.output_tokens) == (
        70,
        30,
        10,
    )
    assert "hello" in call.request
    assert "hi" in call.response
    assert model.key in str(request.headers)
    assert gateway.visit.token not in str(request.headers)
    priced = (
        Meter(bench.cache, prices=read_prices(["m 2 10 1"]))
        .priced(Spend(0, (call.usage,) * 2))
        .usage
    )
    assert priced[0].usd == pytest.approx(2 * (140 + 100 + 30) / 1e6)


def test_a_token_opens_only_its_own_gateway_and_only_model_routes(model, bench):
    one, other = (Gateway(for_reviewers(), bench.meter, ()) for _ in range(2))
    with one, other:

        def status(route, token):
            url = f"http://127.0.0.1:{one.port}/v1/{route}"
            body = (part for part in (b"{", b"}"))  # sent in chunks
            return httpx.post(url, content=body, headers={"x-api-key": token}).status_code

        assert status("chat/completions", other.visit.token) == 401
        assert status("files", one.visit.token) == 404
        assert not model.requests
        assert status("chat/completions", one.visit.token) == 200
    with pytest.raises(httpx.ConnectError):
        status("chat/completions", one.visit.token)


def test_no_other_key_or_endpoint_is_picked_up(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-someone-elses")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1")
    assert for_reviewers() is for_judge() is None
    monkeypatch.setenv("EYEFUL_MODEL", "m")
    with pytest.raises(Exception, match="EYEFUL_BASE_URL must be"):
        for_reviewers()
    monkeypatch.setenv("EYEFUL_BASE_URL", "http://127.0.0.1:2/v1")
    assert for_reviewers().api_key == ""
    monkeypatch.setenv("EYEFUL_API_KEY", "ours")
    monkeypatch.setenv("EYEFUL_JUDGE_MODEL", "j")
    assert (for_judge().model, for_judge().api_key) == ("j", "ours")
    monkeypatch.setenv("EYEFUL_JUDGE_BASE_URL", "http://127.0.0.1:3/v1")
    assert for_judge().api_key == ""


def test_cost_is_reported_and_no_key_is_kept(project, model, monkeypatch):
    monkeypatch.setenv("SERVICE_KEY", "service-secret-0123")
    model.answer = lambda request: completion(f"you sent {request.headers['authorization']}")
    reviewer = (
        CALL + "print(call(), call(), dict(os.environ), file=sys.stderr); say(HIT) if n else say()"
    )
    project.set_up(reviewer, subjects=2, options=", secrets=['SERVICE_KEY']", more=LEXICAL).run()
    cost = project.result["cost"]
    assert (cost["input_tokens"], cost["output_tokens"], cost["usd"]) == (400, 40, None)
    assert "unknown" in project.said

    project.run("-o", "eyeful_prices=scripted 1000 5000")
    cost = project.result["cost"]
    assert len(model.requests) == 4
    assert cost["usd_per_review"]["value"] == pytest.approx(0.3)
    assert cost["usd_per_defect_found"]["value"] == pytest.approx(0.6)
    transcript = (
        project.path / ".eyeful/cache/transcripts" / project.records[0]["review"]["transcript"]
    )
    assert "Say hello." in transcript.read_text()
    kept = b"".join(path.read_bytes() for path in project.path.rglob("*") if path.is_file())
    assert b"SERVICE_KEY': '[redacted]" in kept
    assert model.key.encode() not in kept
    assert b"service-secret-0123" not in kept


def test_the_budget_holds_across_workers_and_the_run_resumes(project, model):
    model.answer = lambda request: time.sleep(0.05) or completion("hi")
    project.set_up(CALL + "call(); say(HIT)", subjects=12, more=LEXICAL)
    price = ("-o", "eyeful_prices=scripted 10000 0")  # a dollar a call
    project.run("--eyeful-budget=1", status=2)
    assert "needs the price of scripted" in project.said
    assert not model.requests
    project.run("--eyeful-budget=4", "-n3", *price, status=2)
    assert 4 <= len(model.requests) <= 4 + 2  # calls under way when it ran out
    assert "The budget of $4 is spent" in project.said
    assert not project.report["complete"]
    assert project.result["reviews"]["failed"] == 0
    project.run("--eyeful-budget=100", "-n3", *price)
    assert len(model.requests) == 12
    assert fraction(project.result["recall"]) == (12, 12)


@pytest.mark.parametrize(("status", "exit_status"), [(503, 1), (200, 1), (401, 2)])
def test_an_outage_is_no_miss_even_if_the_reviewer_hides_it(project, model, status, exit_status):
    model.answer = lambda request: (status, {"error": "down"}, {})
    reviewer = CALL + "try:\n    call()['choices']; say(HIT)\nexcept Exception:\n    say()"
    project.set_up(reviewer, subjects=1, more=LEXICAL).run(status=exit_status)
    assert project.result["recall"]["value"] is None
    assert not project.report["complete"]
    model.answer = lambda request: completion("hi")
    project.run()
    assert project.result["recall"]["value"] == 1


def test_a_review_whose_every_call_was_refused_has_failed(project, model):
    model.answer = lambda request: (400, {"error": "too long"}, {})
    reviewer = CALL + "try:\n    call(); say(HIT)\nexcept OSError:\n    say()"
    project.set_up(reviewer, subjects=1, more=LEXICAL).run(status=1)
    assert 'every model call refused, with 400: {"error": "too long"}' in project.said
    model.answer = lambda request: completion("hi")
    project.run()
    assert project.result["recall"]["value"] == 1


def test_only_granted_hosts_are_reached(project, server):
    granted, other = server(lambda request: "granted"), server(lambda request: "other")
    reviewer = f"""
        import base64, http.client, urllib.parse
        proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
        login = base64.b64encode(f"{{proxy.username}}:{{proxy.password}}".encode()).decode()
        tunnel = http.client.HTTPConnection(proxy.hostname, proxy.port)
        port = {other.server_port} if n else {granted.server_port}
        tunnel.set_tunnel("127.0.0.1", port, {{"Proxy-Authorization": "Basic " + login}})
        tunnel.request("GET", "/")
        assert tunnel.getresponse().read() == b'"granted"'
        say(HIT)
    """
    options = f", hosts=['127.0.0.1:{granted.server_port}']"
    project.set_up(reviewer, subjects=2, options=options).run(status=1)
    assert [record["status"] for record in project.records] == ["scored", "failed"]
    assert f"hosts=['127.0.0.1:{other.server_port}']" in project.output
    assert not other.requests


def test_tokens_recorded_equal_those_of_a_real_llama_cpp_server(project, llama):
    project.set_up(CALL + "say({'message': json.dumps(call())})", subjects=1, more=LEXICAL).run()
    review = project.records[0]["review"]
    [usage] = review["spend"]["usage"]
    timings = json.loads(review["findings"][0]["message"])["timings"]  # counted apart from `usage`
    assert usage["output_tokens"] == timings["predicted_n"] > 0
    assert usage["input_tokens"] == timings["prompt_n"]
    assert usage.get("cached_tokens", 0) == timings["cache_n"]
