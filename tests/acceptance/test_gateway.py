import json
import time

import pytest
from kit.projects import LEXICAL, cli, fraction
from kit.servers import completion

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
    assert "│   $0.30\n" in cli("trend", ".eyeful/latest", cwd=project.path).stdout
    transcript = (
        project.path / ".eyeful/cache/transcripts" / project.records[0]["review"]["transcript"]
    )
    assert "Say hello." in transcript.read_text()
    kept = b"".join(path.read_bytes() for path in project.path.rglob("*") if path.is_file())
    assert b"SERVICE_KEY': '[redacted]" in kept
    assert model.key.encode() not in kept
    assert b"service-secret-0123" not in kept


@pytest.mark.slow
def test_the_budget_holds_across_workers_and_the_run_resumes(project, model):
    model.answer = lambda request: time.sleep(0.05) or completion("hi")
    project.set_up(CALL + "call(); say(HIT)", subjects=12, more=LEXICAL)
    price = ("-o", "eyeful_prices=scripted 10000 0")  # a dollar a call
    project.run("--eyeful-budget=1", status=2)
    assert "needs the price of scripted" in project.said
    assert not model.requests
    project.run("--eyeful-budget=4", "-n3", *price, status=2)
    assert len(model.requests) == 4
    assert "The budget of $4 is spent" in project.said
    assert not project.report["complete"]
    assert project.result["reviews"]["failed"] == 0
    project.run("--eyeful-budget=100", "-n3", *price)
    assert len(model.requests) == 12
    assert fraction(project.result["recall"]) == (12, 12)


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_review_whose_every_call_was_refused_has_failed(project, model):
    model.answer = lambda request: (400, {"error": "too long"}, {})
    reviewer = CALL + "try:\n    call(); say(HIT)\nexcept OSError:\n    say()"
    project.set_up(reviewer, subjects=1, more=LEXICAL).run(status=1)
    assert 'every model call refused, with 400: {"error": "too long"}' in project.said
    model.answer = lambda request: completion("hi")
    project.run()
    assert project.result["recall"]["value"] == 1


@pytest.mark.slow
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
