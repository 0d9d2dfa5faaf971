"""What the tests build with: repositories, projects, records and loopback servers."""

import contextlib
import json
import os
import re
import subprocess
import sys
import textwrap
import threading
import time
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pytest_eyeful.model import Defect, Finding, Grade, Identity, Record, Review, Score, Trial

ROOT = Path(__file__).parents[1]
BUG = "The total ignores the discount when the basket is empty"

PRELUDE = f"""\
import json, os, sys
diff = open(sys.argv[1]).read()
n = int(os.environ["EYEFUL_TITLE"].split()[-1])
run = int(os.environ["EYEFUL_RUN"])
HIT = {{"path": f"m{{n}}.py", "line": 2, "message": {BUG!r}}}
NOISE = {{"path": f"m{{n}}.py", "line": 1, "message": "Rename this"}}
def say(*findings):
    print(json.dumps({{"findings": findings}}))
print("nonce", os.urandom(8).hex(), file=sys.stderr)
"""

EVALS = """\
import pytest
from pytest_eyeful import *
from pytest_eyeful import datasets, judges, reviewers

MINE = reviewers.Command("mine", ["python", "review.py", "{{diff}}"]{options})

@pytest.mark.eyeful({dataset}, {reviewers}, runs={runs})
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
"""

GATE = """
@pytest.mark.eyeful_gate
@pytest.mark.parametrize("metric", ["precision", "recall"])
def test_no_regression(results, baseline, metric):
    change = results.compare(baseline, reviewer="mine", metric=metric, alpha=0.025)
    assert not change.regressed
"""

LEXICAL = "\n@pytest.fixture\ndef judge(): return judges.Lexical()\n"


def examples(page):
    """The Python blocks of a page, by the file name in the comment that each starts with."""
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / page).read_text())
    return {re.match(r"# (\S+\.py)\n", block)[1]: block for block in blocks}


def needs(present, reason):
    """Skip without it, except in CI, where a skip would be a false green."""
    if not present:
        (pytest.fail if os.environ.get("EYEFUL_TEST_EVERYTHING") else pytest.skip)(reason)
    return present


def git(folder, *arguments, **env):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *identity, "-c", "core.autocrlf=false", *arguments]
    done = subprocess.run(command, check=True, capture_output=True, env=os.environ | env)
    return done.stdout.decode().strip()


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            path.write_text(json.dumps(content))


def commit(folder, files, message="work", **env):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message, **env)
    return git(folder, "rev-parse", "HEAD")


def cli(*arguments, cwd=None, **env):
    command = [sys.executable, "-m", "pytest_eyeful", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def processes_with(marker):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [file.parent.name] * (marker.encode() in file.read_bytes())
    return found


class Project:
    """A user's folder with subjects, a reviewer and an eval file, run by a real pytest."""

    def __init__(self, pytester, repo):
        self.pytester, self.path, self.repo = pytester, pytester.path, repo

    def set_up(self, reviewer="say(HIT)", *, subjects=3, clean=0, runs=1, more="", **parts):
        history = git(self.repo, "rev-list", "--reverse", "main").split()
        self.subjects = [
            {
                "id": f"s{n}",
                "project": "shop" if n % 2 else "till",
                "repo": str(self.repo),
                "base": history[n],
                "head": history[n + 1],
                "title": f"Change {n}",
                "defects": [{"path": f"m{n}.py", "line": 2, "description": BUG, "category": "bug"}]
                * (n < subjects),
            }
            for n in range(subjects + clean)
        ]
        parts = {"options": "", "reviewers": "[MINE]"} | parts
        parts.setdefault("dataset", "datasets.from_file('shop.json')")
        evals = EVALS.format(runs=runs, **parts) + textwrap.dedent(more)
        self.write({"shop.json": self.subjects, "test_evals.py": evals})
        return self.reviewer(reviewer)

    def reviewer(self, body):
        return self.write({"review.py": PRELUDE + textwrap.dedent(body)})

    def write(self, files):
        write(self.path, files)
        return self

    def run(self, *arguments, status=0):
        result = self.pytester.runpytest_subprocess(
            "--junitxml=junit.xml", *arguments, timeout=1800
        )
        self.output = f"{result.stdout}\n{result.stderr}"
        self.said = " ".join(self.output.split())
        assert result.ret == status, self.output
        assert "Traceback" not in self.output or "its stderr" in self.output
        return result

    def read(self, name):
        return (self.path / ".eyeful/latest" / name).read_text()

    @property
    def report(self):
        return json.loads(self.read("report.json"))

    @property
    def result(self):
        return self.report["results"][0]

    @property
    def records(self):
        return [json.loads(line) for line in self.read("records.jsonl").splitlines()]

    @property
    def nonces(self):
        """One for each time that the reviewer really ran."""
        return {record["review"]["stderr"] for record in self.records}

    @property
    def junit(self):
        """Each test's outcome and message."""
        outcomes = {}
        for case in ET.parse(self.path / "junit.xml").iter("testcase"):
            told = next((e for e in case if e.tag in ("failure", "error", "skipped")), None)
            outcome = ("passed", "") if told is None else (told.tag, told.get("message"))
            outcomes[case.get("name")] = outcome
        return outcomes

    def save_baseline(self):
        assert cli("baseline", "baseline.jsonl", cwd=self.path).returncode == 0
        return "--eyeful-baseline=baseline.jsonl"


def fraction(estimate):
    return estimate["numerator"], estimate["denominator"]


def record(subject, run=1, *, hits=1, noise=0, known=1, runs=1, reviewer="mine", **fields):
    """A record that found `hits` of `known` defects, and made `noise` invalid findings."""
    trial = Trial("shop", "judge", reviewer, f"s{subject:03}", run, "shop", runs, runs // 2 + 1)
    status = fields.pop("status", "scored")
    grades = (*(Grade(True, (n,)) for n in range(hits)), *[Grade(False)] * noise)
    message = fields.pop("message", "finding")
    findings = tuple(Finding(f"{message} {n}", "a.py", n + 1) for n in range(len(grades)))
    usual = {
        "answers_id": "1",
        "defects": tuple(Defect(f"defect {n}", category="bug") for n in range(known)),
    }
    if status == "scored":
        usual |= {"review": Review(findings), "scores": {"none": Score(grades)}}
        usual["by"] = {"judge": Identity("lexical", "1"), "scorer": Identity("judge", "1")}
    return Record(1, trial, status, **usual | fields)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: object


@contextlib.contextmanager
def serving(answer):
    """A loopback server. `answer(request)` gives a body, or (status, body, headers)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, json.loads(sent or "null"))
            server.requests.append(request)
            reply = server.answer(request)
            status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            usual = {"content-type": "application/json", "content-length": len(data)}
            with contextlib.suppress(OSError):
                self.send_response(status)
                for name, value in (usual | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_PATCH = do_POST

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def completion(content, finish="stop", **message):
    text = content if isinstance(content, str | None) else json.dumps(content)
    message = {"role": "assistant", "content": text, **message}
    return {
        "id": "1",
        "object": "chat.completion",
        "choices": [{"index": 0, "finish_reason": finish, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }
