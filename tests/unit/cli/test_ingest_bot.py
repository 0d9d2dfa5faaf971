import json
import re
from datetime import datetime, timedelta
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from kit.projects import cli
from kit.repositories import commit, git
from kit.servers import completion

from pytest_eyeful.cli import ingest_bot

BOT, ALICE, AUTHOR = (
    {"login": "eagle[bot]", "type": "Bot"},
    {"login": "alice-w", "type": "User"},
    {"login": "bobby7", "type": "User"},
)
pytestmark = pytest.mark.slow


def code(**edits):
    """A file of 200 lines. `l5="x"` replaces line 5."""
    return "".join(f"{edits.get(f'l{n}', f'v{n} = {n}')}\n" for n in range(1, 201))


class Forge:
    """A real repository, and GitHub's lists of its pull requests and their comments."""

    def __init__(self, folder, server):
        self.folder, self.repo, self.pulls, self.said = folder, folder / "shop", [], {}
        self.base = commit(self.repo, {"cart.py": code(), "README": "Shop\n"})
        self.host, self.refuse = server(self.answer), lambda path: None

    def push(self, files):
        return commit(self.repo, files, GIT_AUTHOR_NAME="Robert Tables")

    def merge(self, head, *comments, base=None, **fields):
        number = len(self.pulls) + 1
        git(self.repo, "update-ref", f"refs/pull/{number}/head", head)
        target = {"sha": base or self.base, "repo": {"clone_url": self.repo.as_uri()}}
        when = dict.fromkeys(("merged_at", "updated_at"), "2026-03-09T00:00:00Z")
        known = {"number": number, "title": "Total", "user": AUTHOR, "head": {"sha": head}}
        self.pulls.append(known | when | {"base": target} | fields)
        url = f"https://api.github.com/repos/o/shop/pulls/{number}"
        self.said[number] = [
            {"id": 100 * number + n, "pull_request_url": url} | each
            for n, each in enumerate(comments)
        ]

    def answer(self, request):
        url = urlsplit(request.path)
        number = re.search(r"/pulls/(\d+)/comments", url.path)
        items = self.said[int(number[1])] if number else self.pulls
        page = int(dict(parse_qsl(url.query)).get("page", 1))
        link = {"link": f'<{self.host.url}{url.path}?page={page + 1}>; rel="next"'}
        paged = 200, items[4 * page - 4 : 4 * page], link if 4 * page < len(items) else {}
        return self.refuse(url.path) or paged

    def ingest(self, *options, bot="eagle", **env):
        self.host.requests.clear()
        arguments = ("ingest", "o/shop", "--bot", bot, *options)
        return cli(*arguments, cwd=self.folder, GITHUB_API_URL=self.host.url, **env)

    def fates(self, *options, **env):
        """The counts of the last row, less those that are 0."""
        done = self.ingest(*options, **env)
        [row] = re.findall(r"(?m)^all .*", done.stdout) or pytest.fail(done.stderr)
        names = ("acted on", "dismissed", "ignored", "unclear", "unknown", "no request")
        return {name: int(n) for name, n in zip(names, row.split()[-6:], strict=True) if n != "0"}

    def subjects(self):
        done = self.ingest("--subjects", "cases.jsonl")
        assert "favour that bot" in " ".join(done.stdout.split()), done.stderr
        return [json.loads(x) for x in (self.folder / "cases.jsonl").read_text().splitlines()]


@pytest.fixture
def forge(tmp_path, server):
    return Forge(tmp_path, server)


def on(at, line, body="This can overflow.", user=BOT, day="03-01", **fields):
    return {
        "path": "cart.py",
        "original_commit_id": at,
        "original_line": line,
        "side": "RIGHT",
        "diff_hunk": f"@@ -{line},0 +{line},1 @@\n+x",
        "body": body,
        "user": user,
        "created_at": f"2026-{day}T00:00:00Z",
    } | fields


def reply(body, user=AUTHOR, to=100):
    return on("", 1, body, user, in_reply_to_id=to)


DOWN, SEEDED = {"reactions": {"-1": 1}}, {"reactions": {"+1": 1, "-1": 1}}
FIXED, FAR = {"l50": "fixed"}, {"l150": "other"}


@pytest.mark.parametrize(
    ("later", "fields", "replies", "fate"),
    [
        (FIXED, {}, [], "acted on"),
        (FAR, {}, [], "ignored"),
        ({"l55": "near"}, {}, [], "unclear"),
        ({"l150": "clamp_all()"}, {"body": "Call `clamp_all` first."}, [], "acted on"),
        ({}, {"body": "It overflows.\n\n✅ Addressed in commit abc1234"}, [], "ignored"),
        ({}, DOWN, [], "dismissed"),
        ({}, SEEDED, [], "ignored"),
        (FIXED, DOWN, [], "unclear"),
        ({}, {}, [reply("This is intentional.")], "dismissed"),
        ({}, {}, [reply("False positive, sorry.", BOT)], "ignored"),
        ({}, {}, [reply("Have you read the caller at all?")], "unclear"),
        (FAR, {}, [reply("Good catch, fixed.")], "acted on"),
        (FAR, {}, [reply("Done on purpose.")], "dismissed"),
        (FAR, {}, [reply("Fixed size list, so it can't be empty")], "unclear"),
        ({"l50": "  bug", "l53": "near"}, {}, [], "unclear"),
        ({"l50": "  bug"}, {}, [reply("Fixed.")], "unclear"),
        (FAR, {}, [reply("Addressed in a follow-up.")], "unclear"),
        ({}, {}, [reply("Done")], "unclear"),
        ({}, {}, [reply("> Wrong variable.\r\n\r\nTrue, I will look.")], "unclear"),
        (FAR, {}, [reply("> Removed the check, so it overflows.\n\nBy design.")], "dismissed"),
        (FAR, {}, [reply("> This can overflow.\n\nFixed.")], "acted on"),
        (FIXED, {"body": "Nice, thanks!"}, [], "no request"),
        (FIXED, {"body": "What does `v50` hold?"}, [], "no request"),
        (FIXED, {"body": "Why not clamp it?"}, [], "acted on"),
        (FIXED, {"original_commit_id": "1" * 40}, [], "unknown"),
        (FIXED, {"subject_type": "file", "diff_hunk": ""}, [], "unclear"),
    ],
)
def test_a_fate_follows_from_the_evidence(forge, later, fields, replies, fate):
    reviewed = forge.push({"cart.py": code(l50="bug")})
    merged = forge.push({"cart.py": code(**{"l50": "bug"} | later)})
    forge.merge(merged, on(reviewed, 50) | fields, *replies)
    assert forge.fates() == {fate: 1}


def test_an_edit_of_the_readme_does_not_bear_out_a_reply(forge):
    reviewed = forge.push({"cart.py": code(l50="bug")})
    forge.merge(forge.push({"README": "A shop\n"}), on(reviewed, 50), reply("Fixed."))
    assert forge.fates() == {"unclear": 1}


def test_descriptions_lose_ratings_and_boilerplate_and_keep_their_words(forge):
    said = ["It overflows."] * 3 + ["Use max(len(x), 1) here, else the max is wrong."]
    lines = (20, 50, 80, 110)
    reviewed = forge.push({"cart.py": code(**{f"l{n}": "bug" for n in lines})})
    dressed = "**Severity:** High | **Confidence:** {0}%\n\n{1}\n\n---\nRate Eagle's note {0}!"
    forge.merge(
        forge.push({"cart.py": code()}),
        *(on(reviewed, n, dressed.format(n, text)) for n, text in zip(lines, said, strict=True)),
        reply("Thanks max", {"login": "max", "type": "User"}),
        title="Total, as Max suggested",
    )
    [subject] = forge.subjects()
    assert [(x["description"], x["severity"]) for x in subject["defects"]] == [
        (text, "high") for text in said
    ]
    assert subject["title"] == "Total, as someone suggested"


def test_what_a_rebase_brings_is_no_action_and_a_pushed_away_commit_is_fetched(forge):
    reviewed = forge.push({"cart.py": code(l50="bug", l100="bug")})
    git(forge.repo, "checkout", "-q", "-b", "moved-on", forge.base)
    base = forge.push({"cart.py": "import os\n" * 30 + code(l52="theirs")})
    merged = forge.push({"cart.py": "import os\n" * 30 + code(l50="bug", l52="theirs", l100="ok")})
    git(forge.repo, "branch", "-D", "main")
    forge.merge(merged, on(reviewed, 52), on(reviewed, 100, "It is off by one."), base=base)
    assert forge.fates() == {"acted on": 1, "ignored": 1}
    [subject] = forge.subjects()
    assert (subject["base"], subject["head"]) == (forge.base, reviewed)
    assert [(each["line"], each["description"]) for each in subject["defects"]] == [
        (100, "It is off by one.")
    ]


def test_places_are_those_of_the_reviewed_commit(forge):
    reviewed = forge.push({"cart.py": code(l100="bug", l150="bug").replace("v20 = 20\n", "")})
    second = forge.push({"cart.py": "import os\n" * 5 + code(l100="ok", l150="bug", l180="new")})
    git(forge.repo, "mv", "cart.py", "basket.py")
    merged = forge.push({"basket.py": "import os\n" * 5 + code(l100="ok", l150="ok", l180="ok")})
    removed = {"side": "LEFT", "diff_hunk": "@@ -19,3 +19,2 @@\n v19 = 19\n-v20 = 20"}
    forge.merge(
        merged,
        on(reviewed, 20, "It is still used.") | removed,
        on(reviewed, 99, path="basket.py"),
        on(second, 155, "The bot missed this.", ALICE, "03-02"),
        on(second, 155, "As I said.", ALICE, "03-03"),
        on(second, 185, "This came later.", ALICE, "03-02"),
    )
    [subject] = forge.subjects()
    assert [(x["path"], x["line"], x["origin"]) for x in subject["defects"]] == [
        ("cart.py", 19, "bot"),
        ("cart.py", 99, "bot"),
        ("cart.py", 149, "people"),
    ]


def test_the_share_is_by_month_and_its_interval_goes_by_pull_requests(forge):
    reviewed = forge.push({"cart.py": code(l50="bug")})
    forge.merge(forge.push({"cart.py": code(**FIXED)}), *[on(reviewed, 50, day="02-27")] * 10)
    forge.merge(reviewed, *[on(reviewed, 50)] * 10, on("2" * 40, 50))
    forge.merge(reviewed, on(reviewed, 50), merged_at=None)
    forge.merge(reviewed, on(reviewed, 50), merged_at="2025-01-01T00:00:00Z")
    said = forge.ingest("--since", "2026-01-01", bot="Eagle[bot]").stdout
    assert [line.split()[:4] for line in said.splitlines()[3:6]] == [
        ["2026-02", "100%", "[2,", "100]"],
        ["2026-03", "0%", "[0,", "98]"],
        ["all", "50%", "[0,", "100]"],  # as 20 independent comments it would be [27, 73]
    ]
    assert "between 48% and 52%" in " ".join(said.split())
    assert max(map(len, said.splitlines())) < 80


def test_subjects_run_hold_no_names_and_keep_their_edits(forge, pytester):
    reviewed = forge.push({"cart.py": code(l50="bug", l100="fine", l150="bug", l190="bug")})
    merged = forge.push({"cart.py": code(l50="ok", l100="fine", l150="ok", l190="ok")})
    fold = "<details><summary>Learnings</summary><details>x</details>From carol99</details>"
    forge.merge(
        merged,
        on(reviewed, 50, f"@carol99, the `@total` overflows.\n{fold}<!-- id: 7 -->"),
        on(reviewed, 100, "The rate is unused."),
        reply("By design, as Robert Tables told alice-w (rt@example.org).", to=101),
        on(reviewed, 150, "Bobby7, the discount is applied twice.", ALICE),
        on(reviewed, 190, "Nice, thanks!", ALICE),
        on(reviewed, 190, "I moved this here.", AUTHOR),
        on(reviewed, 190, "Line too long.", {"login": "linter[bot]", "type": "Bot"}),
        body="For @carol99.\n<!-- auto-generated: summary -->It overflows.<!-- end of that -->",
    )
    [subject] = forge.subjects()
    assert subject["body"] == "For someone."
    assert [each["description"] for each in subject["defects"] + subject["false_alarms"]] == [
        "someone, the `@total` overflows.",
        "someone, the discount is applied twice.",
        "The rate is unused.",
    ]
    stored = [*forge.folder.glob("cases*"), *(forge.folder / ".eyeful").rglob("*.*")]
    for file in stored:
        assert not re.search(rb"(?i)alice|bobby|carol|robert|rt@", file.read_bytes()), file
    pytester.makepyfile(f"""
        import pytest
        from pytest_eyeful import datasets
        from pytest_eyeful.reviewers import Command

        SAY = 'echo \\'[{{"path": "cart.py", "line": 50, "message": "The total overflows."}}]\\''
        CASES = datasets.from_file({str(forge.folder / "cases.jsonl")!r})

        @pytest.mark.eyeful(CASES, [Command("mine", ["sh", "-c", "grep -q bug cart.py && " + SAY])])
        def test_review(subject, reviewer, judge, scorer):
            scorer.score(reviewer.review(subject.change), judge)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    [result] = json.loads((pytester.path / ".eyeful/latest/report.json").read_text())["results"]
    assert (result["precision"]["value"], result["recall"]["value"]) == (1, 0.5)
    (forge.folder / "cases.jsonl").write_text(json.dumps(subject | {"id": "ours", "defects": []}))
    assert [each["defects"] for each in forge.subjects()] == [[]]


def test_a_person_who_quotes_the_bot_is_not_named(forge):
    reviewed = forge.push({"cart.py": code(l50="bug")})
    forge.merge(
        reviewed,
        on(reviewed, 50, "**Confidence:** 80%\nThis can overflow."),
        reply("> **Confidence:** 80%\n\nHardly.", ALICE),
        reply("By design, as alice-w knows."),
    )
    assert forge.fates() == {"dismissed": 1}
    [stored] = forge.folder.glob(".eyeful/cache/comments/*.json")
    assert "as someone knows" in stored.read_text()


def test_a_run_waits_out_a_limit_and_resumes_after_a_break(forge):
    reviewed = forge.push({"cart.py": code(l50="bug")})
    for _ in range(6):
        forge.merge(reviewed, on(reviewed, 50))
    forge.refuse = lambda path: "/5/" in path and (401, {}, {})
    assert "run again to resume" in forge.ingest().stderr
    limits = [(429, {}, {"retry-after": 0})]
    forge.refuse = lambda path: limits and limits.pop()
    forge.repo.rename(away := forge.folder / "away")
    assert "Cannot fetch" in forge.ingest().stderr  # which is not remembered as a lost commit
    away.rename(forge.repo)
    assert forge.fates() == {"ignored": 6}
    assert len(forge.host.requests) == 2 + 2
    forge.said[1].append(forge.said[1][0] | reply("Won't fix.") | {"id": 101})
    forge.pulls[0]["updated_at"] = "2026-04-01T00:00:00Z"
    assert forge.fates() == {"dismissed": 1, "ignored": 5}


def test_a_later_thumb_is_seen_although_it_leaves_the_pull_request_as_it_was(forge, monkeypatch):
    def fates_on(day):
        now = datetime.fromisoformat(forge.pulls[0]["merged_at"]) + timedelta(days=day)
        monkeypatch.setattr(ingest_bot, "datetime", SimpleNamespace(now=lambda zone: now))
        return forge.fates()

    reviewed = forge.push({"cart.py": code(l50="bug")})
    forge.merge(reviewed, on(reviewed, 50))
    assert fates_on(1) == {"ignored": 1}
    forge.said[1][0]["reactions"] = {"-1": 1}
    assert fates_on(40) == fates_on(50) == {"dismissed": 1}
    assert len(list(forge.folder.glob(".eyeful/cache/comments/*.json"))) == 2


def test_a_model_reads_a_coincidence_once_and_its_failure_is_no_fate(forge, server):
    reviewed = forge.push({"cart.py": code(l50="bug")})
    forge.merge(forge.push({"cart.py": code(l50="renamed")}), on(reviewed, 50), on("1" * 40, 50))
    model = server(lambda request: (401, {}, {}))
    env = {"EYEFUL_MODEL": "m", "EYEFUL_BASE_URL": model.url}
    assert forge.ingest(**env).returncode == 1
    model.answer = lambda request: completion("I cannot say.")
    assert forge.fates(**env) == {"unclear": 1, "unknown": 1}
    model.answer = lambda request: completion({"reason": "A rename.", "fate": "ignored"})
    model.requests.clear()
    assert forge.fates(**env) == forge.fates(**env) == {"ignored": 1, "unknown": 1}
    [request] = model.requests
    question = json.loads(request.body["messages"][1]["content"])
    assert ">50 bug" in question["code"]
    assert "-bug\n+renamed" in question["later_changes"]


def test_mistakes_are_named(forge):
    forge.merge(forge.base, on(forge.base, 50))
    assert "The bots that did: eagle[bot]." in forge.ingest(bot="eagel").stderr
    assert "made no inline comment" in forge.ingest("--drop-body", "overflow").stderr
    assert "must end in .json" in forge.ingest("--subjects", "cases.csv").stderr
    assert "--since:" in forge.ingest("--since", "lately").stderr
    assert "need --bot" in cli("ingest", "o/shop", "--subjects=a.json", cwd=forge.folder).stderr
