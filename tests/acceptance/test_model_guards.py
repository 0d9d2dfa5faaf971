"""Who answered, who judged, what it cost, and that no credential is kept."""

import json
import time
from urllib.parse import quote

import pytest
from kit.projects import LEXICAL, cli, fraction
from kit.servers import completion

CALL = """
import urllib.request
def call():
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": os.environ["EYEFUL_MODEL"], "messages": []}).encode(),
        {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})
    try:
        return urllib.request.urlopen(request).read()
    except OSError as error:
        return error.read()
"""
SAME = {"reason": "Same.", "defects": [1], "disputed": False}
VERIFIED = """
@pytest.mark.eyeful(datasets.from_file("shop.json", score="augmented"), [MINE])
def test_review(subject, reviewer, judge, scorer, verifier):
    scorer.score(verifier.verify(reviewer.review(subject.change)), judge)
"""


def cached(project, folder):
    return list(project.path.glob(f".eyeful/cache/{folder}/*.json"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reviewer", "more", "folder"),
    [(CALL + "call(); say(HIT)", LEXICAL, "reviews"), ("say(HIT)", "", "verdicts")],
    ids=["reviewer", "judge"],
)
def test_an_answer_from_another_model_stops_the_run_until_it_is_declared(
    project, model, monkeypatch, reviewer, more, folder
):
    model.answer = lambda request: completion(SAME) | {"model": "gpt-4o-2024-08-06"}
    project.set_up(reviewer, more=more).run(status=2)
    assert "add 'scripted=gpt-4o-2024-08-06' to EYEFUL_ANSWERS_AS" in project.said
    assert (len(model.requests), cached(project, folder)) == (1, [])
    assert project.result["recall"]["value"] is None
    monkeypatch.setenv("EYEFUL_ANSWERS_AS", "scripted=gpt-4o-mini")
    project.run(status=2)
    monkeypatch.setenv("EYEFUL_ANSWERS_AS", "scripted=gpt-4o")
    project.run()
    assert fraction(project.result["recall"]) == (3, 3)


def test_an_endpoint_can_say_which_model_stands_behind_it(project, model):
    model.answer = lambda request: completion("hi") | {"model": "gpt-4o-2024-08-06"}
    options = ", model=Endpoint('prod', answers_as='gpt-4o')"
    project.set_up(CALL + "call(); say(HIT)", subjects=1, options=options, more=LEXICAL)
    project.run("--eyeful-budget=1")
    assert project.records[0]["by"]["reviewer"]["model"] == "gpt-4o"
    assert project.result["cost"]["usd"] > 0


def test_doctor_names_the_model_that_answers(model):
    model.answer = lambda request: completion("hi") | {"model": "gpt-4o-mini"}
    done = cli("doctor")
    assert (done.returncode, "'scripted=gpt-4o-mini'" in done.stdout) == (1, True)
    assert "ALIAS=MODEL" in cli("doctor", EYEFUL_ANSWERS_AS="gpt-4o-mini").stdout
    assert cli("doctor", EYEFUL_ANSWERS_AS="scripted=gpt-4o-mini").returncode == 0


@pytest.mark.slow
def test_an_address_or_a_header_is_in_each_identity_and_no_key_is(project, model, monkeypatch):
    def identities(path, key, route):
        monkeypatch.setenv("EYEFUL_BASE_URL", f"{model.url}/{path}?api-key={key}")
        monkeypatch.setenv("EYEFUL_HEADERS", json.dumps({"X-Route": route, "X-Api-Key": key}))
        model.requests.clear()
        project.run()
        by = project.records[0]["by"]
        return [by[role] for role in ("judge", "scorer", "verifier")], len(model.requests)

    model.answer = lambda request: completion(SAME)
    project.set_up(subjects=1, more=VERIFIED)
    first, calls = identities("v1", "first-key-0123", "a")
    assert identities("v1", "second-key-4567", "a") == (first, 0)
    for path, route in (("v2", "a"), ("v1", "b")):
        moved, again = identities(path, "first-key-0123", route)
        assert again == calls > 0
        assert all(now != then for now, then in zip(moved, first, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("who", ["reviewer", "judge"])
def test_no_credential_is_kept_or_shown(project, model, monkeypatch, who):
    keys = [f"Zq{n}x9Kq2mZ7/pL4w+R8tY3vB6" for n in range(6)]
    address = model.url.replace("//", f"//bot:{quote(keys[0], safe='')}@")
    monkeypatch.setenv("EYEFUL_BASE_URL", f"{address}/v1?api-key={quote(keys[1], safe='')}")
    monkeypatch.setenv("EYEFUL_HEADERS", json.dumps({"X-Pass": keys[2]}))
    given = {"GH_PAT": keys[3], "OTHER": keys[4], "DB": f"db://bot:{quote(keys[5], safe='')}@db/x"}
    monkeypatch.setenv("GIVEN", json.dumps(given))

    def echo(request):
        told = [request.path, request.headers["authorization"], *keys[:3]]
        return 400, json.dumps(told).replace("/", "\\/").encode(), {}

    model.answer = echo
    told = "[call(), *map(os.environ.get, ['GH_PAT', 'OTHER']), os.environ['DB'].split(':')[2]]"
    reviewer = CALL + f"sys.exit(str({told}))" if who == "reviewer" else "say(HIT)"
    options = ", attempts=1, env=__import__('json').loads(__import__('os').environ['GIVEN'])"
    project.set_up(reviewer, subjects=1, options=options).run("--log-level=INFO", status=1)
    kept = b"".join(path.read_bytes() for path in project.path.rglob("*") if path.is_file())
    assert "[redacted]" in project.read("records.jsonl")
    assert "x9Kq2mZ7" not in project.output + kept.decode(errors="replace")


@pytest.mark.slow
def test_a_budget_refuses_a_host_unless_it_is_free(project):
    project.set_up(subjects=1, options=", hosts=['127.0.0.1:1']")
    project.run("--eyeful-budget=1", status=2)
    assert "add the line '127.0.0.1:1 0 0'" in project.said
    project.run("--eyeful-budget=1", "-o", "eyeful_prices=127.0.0.1:1 0 0")


@pytest.mark.slow
def test_a_time_out_while_waiting_for_the_budget_is_no_miss(project, model):
    model.answer = lambda request: time.sleep(0.8) or completion("hi")
    reviewer = CALL + (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "list(ThreadPoolExecutor(6).map(lambda _: call(), range(6))); say(HIT)"
    )
    project.set_up(reviewer, subjects=1, options=", timeout=3, attempts=1", more=LEXICAL)
    project.run("--eyeful-budget=1", "-o", "eyeful_prices=scripted 0 100", status=2)
    assert "waited their turn" in project.said
    assert project.records[0]["status"] == "error"
    project.run("--eyeful-budget=100", "-o", "eyeful_prices=scripted 0 100")


@pytest.mark.slow
def test_a_cached_review_by_a_model_that_is_not_meant_is_made_again(project, model, monkeypatch):
    model.answer = lambda request: completion("hi") | {"model": "old"}
    monkeypatch.setenv("EYEFUL_ANSWERS_AS", "scripted=old")
    project.set_up(CALL + "call(); say(HIT)", subjects=1, more=LEXICAL).run()
    project.run()
    assert len(model.requests) == 1
    model.answer = lambda request: completion("hi") | {"model": "scripted"}
    monkeypatch.delenv("EYEFUL_ANSWERS_AS")
    project.run()
    assert len(model.requests) == 2


@pytest.mark.slow
def test_a_token_in_argv_or_in_a_repositorys_address_is_not_shown(project, server):
    argv = ["python", "review.py", "{diff}", "--token", "x9Kq2mZ7pL4w"]
    listed = f"[reviewers.Command('mine', {argv}, attempts=1)]"
    project.set_up("sys.exit(str(sys.argv))", subjects=2, reviewers=listed)
    url = server(lambda request: (404, {}, {})).url.replace("//", "//bot:x9Kq2mZ7pL4w@")
    project.subjects[1] |= {"repo": f"{url}/shop?private_token=x9Kq2mZ7pL4w", "project": ""}
    project.write({"shop.json": project.subjects}).run(status=1)
    assert [record["status"] for record in project.records] == ["failed", "error"]
    assert "x9Kq2mZ7" not in project.output + project.read("records.jsonl")
