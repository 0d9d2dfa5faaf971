"""`comment`, against a loopback server that behaves as GitHub's docs describe."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
from kit.projects import cli
from kit.repositories import write

BOT, PERSON = {"login": "github-actions[bot]", "type": "Bot"}, {"login": "dev", "type": "User"}
MARKER = "<!-- pytest-eyeful:report -->"


@pytest.fixture
def github(server, tmp_path, monkeypatch):
    def answer(request):
        url = urlsplit(request.path)
        if hub.faults and request.method == hub.faults[0][0]:
            return hub.faults.pop(0)[1]
        if url.path == "/api/v3/user":
            return hub.user if hub.user is PERSON else (403, {"message": "an integration"}, {})
        if request.method == "PATCH":
            hub.comments[int(url.path.removeprefix("/api/v3/repos/o/r/issues/comments/"))] |= (
                request.body
            )
            return {}
        assert url.path == "/api/v3/repos/o/r/issues/7/comments"
        if request.method == "POST":
            hub.comments.append({"id": len(hub.comments), "user": hub.user, **request.body})
            return 201, {}, {}
        page = int(parse_qs(url.query).get("page", [1])[0])
        more = len(hub.comments) > 100 * page
        link = {"link": f'<{hub.url}{url.path}?per_page=100&page={page + 1}>; rel="next"'}
        return 200, hub.comments[100 * (page - 1) : 100 * page], link if more else {}

    hub = server(answer)
    hub.comments, hub.faults, hub.user = [], [], BOT
    event = {"pull_request": {"number": 7, "head": {"repo": {"full_name": "o/r"}}}}
    write(tmp_path, {"event.json": event, ".eyeful/latest/report.md": "first"})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_API_URL", f"{hub.url}/api/v3")  # as on Enterprise Server
    monkeypatch.setenv("GITHUB_EVENT_PATH", "event.json")
    monkeypatch.setenv("GITHUB_REPOSITORY", "o/r")
    monkeypatch.setenv("GITHUB_TOKEN", "test-token")
    return hub


@pytest.mark.parametrize("user", [BOT, PERSON])
def test_it_updates_its_own_comment_on_any_page(github, tmp_path, user):
    github.user = user
    stranger = {"login": "stranger", "type": "User"}
    github.comments += [{"id": n, "user": stranger, "body": MARKER} for n in range(230)]
    assert "Commented on o/r#7" in cli("comment").stdout
    write(tmp_path, {".eyeful/latest/report.md": "second"})
    assert "Updated" in cli("comment").stdout
    assert [each["body"] for each in github.comments] == [MARKER] * 230 + [f"{MARKER}\nsecond"]
    assert "Commented" in cli("comment", "--key", "other job").stdout
    assert {request.headers["authorization"] for request in github.requests} == {
        "Bearer test-token"
    }


@pytest.mark.slow
def test_rate_limits_are_waited_out(github):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) - 1}
    github.faults += [("GET", (403, {}, spent)), ("GET", (502, {}, {}))]
    github.faults += [("POST", (429, {}, {"retry-after": 0}))]
    assert cli("comment").returncode == 0
    assert len(github.comments) == 1
    github.faults += [("GET", (403, {}, spent | {"x-ratelimit-reset": int(time.time()) + 3600}))]
    assert "rate limit lifts in" in cli("comment").stderr


def test_a_post_that_may_have_landed_is_not_repeated(github):
    github.faults += [("POST", (502, {}, {}))]
    assert cli("comment").returncode == 1
    assert [request.method for request in github.requests] == ["GET", "POST"]


def test_a_forks_read_only_token_is_no_failure_but_a_missing_permission_is(github, tmp_path):
    github.faults += [
        ("POST", (403, {"message": "Resource not accessible by integration"}, {}))
    ] * 2
    own = cli("comment")
    assert (own.returncode, "pull-requests: write" in own.stderr) == (1, True)
    event = {"pull_request": {"number": 7, "head": {"repo": {"full_name": "fork/r"}}}}
    write(tmp_path, {"event.json": event})
    fork = cli("comment")
    assert (fork.returncode, "read-only" in fork.stdout) == (0, True)


def test_the_token_never_follows_a_link_to_another_host(github, server):
    other = server(lambda request: [])
    github.faults += [("GET", (200, [], {"link": f'<{other.url}/next>; rel="next"'}))]
    assert cli("comment").returncode == 1
    assert not other.requests


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("GITHUB_TOKEN", "“test-token”", "GITHUB_TOKEN holds a character that no token has"),
        ("GITHUB_TOKEN", "test\ntoken", "GITHUB_TOKEN holds a character that no token has"),
        ("GITHUB_API_URL", "http://127.0.0.1:port", "GITHUB_API_URL is no address"),
        ("GITHUB_API_URL", "127.0.0.1/api/v3", "GITHUB_API_URL is no address"),
        ("GITHUB_EVENT_PATH", "list.json", "list.json: expected an object"),
    ],
)
def test_a_mistyped_variable_is_named(github, tmp_path, name, value, said):
    write(tmp_path, {"list.json": []})
    done = cli("comment", **{name: value})
    assert (done.returncode, said in done.stderr, github.requests) == (1, True, [])
