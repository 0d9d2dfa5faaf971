"""Review comments: collecting them, dividing them, and retrieving from them."""

import csv
import io
import json
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import LEXICAL, cli, completion, fraction, write

from pytest_eyeful import EyefulError, datasets, reviewers
from pytest_eyeful.datasets.dataset import Sources
from pytest_eyeful.datasets.history import divide
from pytest_eyeful.errors import Unreadable
from pytest_eyeful.model import Trial
from pytest_eyeful.store import dates
from pytest_eyeful.store.tables import as_row
from pytest_eyeful.workbench import comments, diffs

CUTOFF = datetime(2025, 1, 1, tzinfo=UTC)
HUNK = "@@ -10,9 +20,9 @@ def total():\n def total(basket):\n-    return 0\n+    return sum(basket)"


def raw(n, hours=0, repo="o/shop", pr=None, **fields):
    return {
        "id": n,
        "pull_request_url": f"https://api.github.com/repos/{repo}/pulls/{pr or n}",
        "path": "cart.py",
        "line": None,
        "diff_hunk": HUNK,
        "body": f"Remark {n}",
        "created_at": f"{CUTOFF + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}",
        "user": {"login": "reviewer", "type": "User"},
    } | fields


def parsed(rows):
    return comments.in_order(comments.from_row(as_row("", row)) for row in rows)


class Hub:
    """GitHub's two lists, paged through Link headers."""

    def __init__(self, rows):
        self.rows, self.refuse = rows, lambda query: None

    def __call__(self, request):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        if refusal := self.refuse(query):
            return refusal
        if url.path[-1].isdigit():
            return {"number": int(url.path.rpartition("/")[2]), "user": {"login": "author"}}
        if url.path.endswith("/pulls"):
            items = [{"number": n, "user": {"login": "author"}} for n in range(300, 0, -1)]
        else:
            assert (query["sort"], query["direction"]) == ("created", "asc")
            items = [row for row in self.rows if row["created_at"] >= query.get("since", "")]
        page, size = int(query.get("page", 1)), int(query.get("per_page", 30))
        following = f"http://{request.headers['host']}{url.path}?"
        following += urlencode(query | {"page": page + 1})
        link = {"link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return 200, items[(page - 1) * size : page * size], link


def test_thousands_are_ingested_through_a_limit_a_break_and_an_update(server, tmp_path):
    hub = Hub([raw(n, n, pr=n // 10 + 1) for n in range(1, 2501)])
    host = server(hub)

    def ingest():
        host.requests.clear()
        done = cli("ingest", "o/shop", cwd=tmp_path, GITHUB_API_URL=host.url)
        return done.stdout + done.stderr

    hub.refuse = lambda query: query.get("page") == "14" and (401, {}, {})
    assert "run again to resume" in ingest()
    limits = [(403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time())})]
    hub.refuse = lambda query: limits and limits.pop()
    assert "kept 2,500 of 2,500" in ingest()
    assert len(host.requests) == 1 + 13 + 3
    hub.rows.append(raw(9000, 9000))
    assert "kept 2,501 of 2,501" in ingest()
    assert len(host.requests) == 2
    saved = comments.read(tmp_path / "comments.jsonl")
    assert [each.id for each in saved] == [*range(1, 2501), 9000]


def test_all_that_is_dropped_is_counted_by_reason(server, tmp_path):
    rows = [
        raw(1),
        raw(2, user={"login": "helper", "type": "Bot"}),
        raw(3, user={"login": "Copilot"}),
        raw(4, user={"login": "lint-bot"}),
        raw(5, user={"login": "ours"}),
        raw(6, body="Check this\n<!-- ai-reviewer-id: 12 -->"),
        raw(7, body="Risky. **Confidence:** 80%"),
        raw(8, body="LGTM!"),
        raw(9, in_reply_to_id=1),
        raw(10, user={"login": "author"}),
        raw(11, diff_hunk=None),
        raw(12, user=None),
        raw(13, user={"login": "jbottum"}, body="I have no confidence in this fix"),
    ]
    options = ("--drop-login=^ours$", "--drop-body=^lgtm")
    host = server(Hub(rows))
    done = cli("ingest", "o/shop", *options, cwd=tmp_path, GITHUB_API_URL=host.url)
    assert sorted(line.strip() for line in done.stdout.splitlines()[1:-1]) == [
        "dropped 1 by the pull request's author",
        "dropped 1 from a bot account",
        "dropped 1 replies",
        "dropped 1 without a hunk",
        "dropped 3 from a tool, by content",
        "dropped 3 from a tool, by login",
    ]
    assert [each.id for each in comments.read(tmp_path / "comments.jsonl")] == [1, 12, 13]


def test_the_known_split():
    sizes = enumerate((8, 40, 7, 4, 64))
    rows = [raw(100 * r + n + 1, n, f"o/r{r}") for r, size in sizes for n in range(size)]
    parts = divide(parsed(rows), CUTOFF, (15, 35))
    assert (len(parts.tune), len(parts.test)) == (14, 24)


HISTORIES = st.lists(
    st.tuples(st.integers(-3, 6), st.sampled_from(["o/a", "o/b"]), st.integers(1, 9)),
    min_size=8,
    max_size=40,
).map(lambda rows: [raw(n, *row, path=f"f{n % 3}.py") for n, row in enumerate(rows, start=1)])


@given(HISTORIES, st.tuples(st.integers(1, 20), st.integers(1, 20)))
def test_corpus_tune_and_test_never_meet(rows, sizes):
    corpus, *pools = divide(parsed(rows), CUTOFF, sizes)
    tune, test = ([each for hunk in pool for each in hunk] for pool in pools)
    assert all(each.created_at >= CUTOFF for each in tune + test)
    requests = [{each.pull_request for each in part} for part in (corpus, tune, test)]
    assert len(set.union(*requests)) == sum(map(len, requests))
    for early in (hunk[0] for hunk in pools[0]):
        later = (hunk[0] for hunk in pools[1] if hunk[0].repository == early.repository)
        assert all(early.created_at <= each.created_at for each in later)


@given(HISTORIES)
def test_nothing_from_the_cutoff_on_can_be_retrieved(bench, rows):
    rows = [*rows, raw(99, 9, pr=99)]
    write(bench.root, {"c.json": rows})
    entry, *_ = datasets.review_comments("c.json", CUTOFF).entries(Sources(None, (bench.root,)))
    everything = reviewers.retrieval(floor=0, top=99, similarity="lexical")
    trial = Trial("c", "judge", "r", "s", 1, "p", 1, 1)
    review = everything.review(entry.build(bench).change, trial, bench, None)
    earlier = {row["id"] for row in rows if row["created_at"] < "2025"}
    assert {hit.comment for hit in review.retrieved} == earlier


@pytest.mark.parametrize(("line", "position"), [(None, 21), (20, 20), (95, 21)])
def test_the_position_comes_from_the_hunk(line, position):
    [comment] = parsed([raw(1, line=line)])
    assert comment.position == position


@given(st.text("+- \\\n\r@a1,"))
def test_any_hunk_gives_a_diff_that_parses(lines):
    [comment] = parsed([raw(1, diff_hunk=f"@@ -3,50 +4,50 @@\n a\n{lines}")])
    assert diffs.parse(comment.diff)[0].path == "cart.py"


@pytest.mark.parametrize(
    "spelling",
    [
        *("2025-04-13T14:30:00Z", "2025-04-13 14:30", "2025-04-13T16:30:00+02:00", "1744554600"),
        *("13/04/2025 14:30", "4/13/2025 2:30 PM", "13.04.2025 14:30", "2025/04/13 14:30:00 UTC"),
        *("13 Apr 2025 14:30", "Sun, 13 Apr 2025 14:30:00 GMT", "April 13, 2025, 2:30pm"),
    ],
)
def test_spellings_of_a_date(spelling):
    assert dates.read(spelling) == datetime(2025, 4, 13, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling", ["03/04/2025", "45760", "45760.6", "April 2025", "soon", "2025-04-13 14:30 CET"]
)
def test_a_date_that_could_be_misread_is_refused(spelling):
    with pytest.raises(Unreadable, match="Write it like"):
        dates.read(spelling)


@given(st.text("0123456789-/.: TZ+aAprM", max_size=30))
def test_any_text_gives_a_date_or_a_clear_error(text):
    try:
        assert dates.read(text).tzinfo == UTC
    except Unreadable as error:
        assert "Write it like" in str(error)  # noqa: PT017


def test_a_spreadsheets_export_reads_as_the_api_does(tmp_path):
    rows = [raw(1, 48), raw(2, 24 * 20, in_reply_to_id=1)]
    table = csv.writer(text := io.StringIO(), delimiter=";")
    header = ["ID", "Pull Request URL", "Path", "Diff Hunk", "Body", "Created At", "user.login"]
    table.writerows([["Our comments"], [], [*header, "user.type", "In reply to ID"]])
    for row, day, reply in zip(rows, ("03/01/2025", "21/01/2025"), ("", "1.0"), strict=True):
        url, body = row["pull_request_url"], row["body"]
        table.writerow([row["id"], url, ".\\cart.py", HUNK, body, day, "reviewer", "User", reply])
    write(tmp_path, {"c.csv": text.getvalue().encode("utf-8-sig")})
    assert comments.read(tmp_path / "c.csv") == parsed(rows)
    write(tmp_path, {"c.jsonl": json.dumps(raw(1, format=2))})
    with pytest.raises(EyefulError, match="line 1: this has format 2"):
        comments.read(tmp_path / "c.jsonl")


OTHER = "@@ -1,2 +1,2 @@\n+connection = database.connect(address, timeout=None)"
SHARED = "Guard against an empty basket"
HISTORY = [
    raw(1, -9, body=SHARED),
    raw(2, -8, "o/till", body=SHARED.upper()),
    *(raw(n, n) for n in range(3, 6)),
    raw(6, 6, body="An empty basket needs a guard"),
    raw(7, 7, body="Rename it"),
    raw(8, 8, diff_hunk=OTHER),
]


def history(project, reviewers="[reviewers.retrieval(similarity='lexical')]", split="test"):
    dataset = f"datasets.review_comments('c.json', cutoff='2025-01-01', split={split!r})"
    return project.set_up(dataset=dataset, reviewers=reviewers, more=LEXICAL).write(
        {"c.json": HISTORY}
    )


def test_the_report_says_which_stage_lost_a_comment(project, request):
    history(project).run()
    stages = project.result["retrieval"]
    assert fraction(project.result["recall"]) == fraction(stages["cold_start"]) == (1, 3)
    misses = ("nothing_retrieved", "nothing_said", "judged_different")
    assert [stages[name] for name in (*misses, "same_project")] == [1, 0, 1, 2]
    assert project.records[0]["review"]["retrieved"][0]["body"] == SHARED
    assert "ptimistic" not in project.said

    model = request.getfixturevalue("model")
    model.answer = lambda r: completion({"concerns": [SHARED] * ("sum(basket)" in str(r.body))})
    both = "[reviewers.retrieval(similarity='lexical', show_code=x) for x in (True, False)]"
    history(project, both).run()
    seeing, blind = project.report["results"]
    assert (fraction(seeing["recall"]), blind["retrieval"]["nothing_said"]) == ((1, 3), 2)
    assert seeing["cost"]["output_tokens"] == 20


def test_a_sweep_is_for_the_tune_split_and_is_marked_optimistic(project):
    sweep = "[reviewers.retrieval(similarity='lexical', floor=f) for f in (0.2, 0.9)]"
    history(project, sweep).run(status=2)
    assert "Sweep it with split='tune'" in project.said
    history(project, sweep, "tune").run()
    assert project.result["optimistic"]
    assert all("Optimistic: thresholds" in x for x in (project.said, project.read("report.md")))


def test_the_sandbox_grants_the_corpus_and_not_the_pool(project):
    reads = "import os; assert 'Rename it' not in open(os.environ['EYEFUL_CORPUS']).read()\n"
    history(project, "[MINE]").write({"review.py": reads + "print([])"}).run()
    project.write({"review.py": f"open({str(project.path / 'c.json')!r})"}).run(status=1)
    assert project.result["reviews"]["excluded"] == 3
