import json
import re
import signal
import subprocess
import sys
import threading

import httpx
import pytest
from kit.projects import cli
from kit.records import record

from pytest_eyeful.cli.view_server import TOKEN_TAG, ViewServer
from pytest_eyeful.store import records
from pytest_eyeful.store.label_edits import LabelsFile

TRANSCRIPT = "a" * 32


def label(message, kind="wrong", **fields):
    return {"subject": "s001", "message": message, "label": kind, **fields}


def lines(*labels):
    return "".join(json.dumps(each) + "\n" for each in labels)


class Viewer:
    def __init__(self, server, client):
        self.server, self.client, self.path = server, client, server.file.path

    def ask(self, method, body=None, **headers):
        headers = {"X-Eyeful-Token": self.server.token, **headers}
        return self.client.request(method, self.server.url + "labels", json=body, headers=headers)

    def saved(self):
        return [(each.message, each.label, each.defect) for each in self.server.file.read()]


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def viewer(tmp_path, client):
    file = LabelsFile(tmp_path / "labels.jsonl", {("shop", "s001"): 1, ("shop", "s002"): 0})
    with ViewServer(b"<head>" + TOKEN_TAG, tmp_path, file) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield Viewer(server, client)
        server.shutdown()


def test_labels_are_added_replaced_and_removed(viewer):
    assert viewer.ask("GET").json() == {"file": str(viewer.path), "labels": []}
    assert not viewer.path.exists()
    viewer.ask("POST", label("first"))
    viewer.ask("POST", label("second", "neutral"))
    answer = viewer.ask("POST", label("first", "matches", defect=1))
    assert answer.json()["labels"] == [
        label("first", "matches", defect=1, format=1),
        label("second", "neutral", format=1),
    ]
    viewer.ask("DELETE", label("first"))
    assert viewer.saved() == [("second", "neutral", None)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_the_user_typed_stays(viewer, newline):
    typed = (
        '\ufeff{"Subject":"s001",  "message": "caf\\u00e9", "label": "Wrong", "by": "é"}\n\n'
        '{\n  "subject": "elsewhere",\n  "message": "x",\n  "label": "real"\n}'
    ).replace("\n", newline)
    viewer.path.write_bytes(typed.encode())
    viewer.ask("POST", label("new"))
    viewer.ask("DELETE", label("new"))
    assert viewer.path.read_bytes() == (typed + newline).encode()


def test_a_replaced_label_keeps_its_note_and_the_users_fields(viewer):
    viewer.path.write_text(lines(label("a", "matches", Defect=1, note="why", ticket=7)))
    viewer.ask("POST", label("a"))
    assert json.loads(viewer.path.read_text()) == label("a", note="why", ticket=7, format=1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lines(label("a")).encode() + b'{"subject": \n', "this is not JSON"),
        (lines(label("a"), label("a", "real")).encode(), "labels the same finding otherwise"),
        (lines(label("a", format=2)).encode(), "Upgrade"),
        (lines([label("a")]).encode(), "not JSON Lines"),
        (lines(label("a")).encode("utf-16"), "not JSON Lines in UTF-8"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(viewer, data, cause):
    viewer.path.write_bytes(data)
    for method in ("POST", "DELETE"):
        answer = viewer.ask(method, label("a", "neutral"))
        assert answer.status_code == 409
        assert cause in answer.json()["error"]
    assert viewer.path.read_bytes() == data


def test_matches_follow_the_defects_that_real_labels_add(viewer):
    viewer.path.write_text(
        lines(
            label("early"),
            label("a", "real"),
            label("other", "real", subject="s002"),
            label("b", "real", dataset="shop"),
            label("like the key's", "matches", defect=1),
            label("like b", "matches", defect=3),
        )
    )

    def numbers():
        return [defect for _, _, defect in viewer.saved() if defect]

    viewer.ask("POST", label("early", "real"))
    assert numbers() == [1, 4]
    viewer.ask("DELETE", label("a"))
    assert numbers() == [1, 3]
    viewer.ask("POST", label("early", "matches", defect=3))
    assert numbers() == [2, 1, 2]
    before = viewer.path.read_bytes()
    for method in ("DELETE", "POST"):
        refusal = viewer.ask(method, label("b", dataset="shop"))
        assert 'The label on "early" matches the defect' in refusal.json()["error"]
    assert viewer.path.read_bytes() == before


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ([], "`subject` is missing"),
        (label("a", "great"), "is no label"),
        (label("a", "matches", defect=2), "has no defect 2"),
        (label("a", subject="s9"), "no subject s9"),
    ],
)
def test_a_bad_label_is_refused(viewer, body, cause):
    answer = viewer.ask("POST", body)
    assert answer.is_client_error
    assert cause in answer.json()["error"]
    assert not viewer.path.exists()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Eyeful-Token": ""},
        {"X-Eyeful-Token": "0" * 32},
    ],
)
def test_other_sites_can_neither_read_nor_write(viewer, headers):
    viewer.path.write_text(lines(label("a")))
    for method, body in (("GET", None), ("POST", label("b")), ("DELETE", label("a"))):
        assert viewer.ask(method, body, **headers).status_code == 403
    assert viewer.saved() == [("a", "wrong", None)]


def test_only_the_page_and_its_transcripts_are_served(viewer, client, tmp_path):
    url, token = viewer.server.url, viewer.server.token
    (tmp_path / "transcripts").mkdir()
    (tmp_path / f"transcripts/{TRANSCRIPT}.html").write_text("said")
    (tmp_path / "private.html").touch()
    assert viewer.server.server_address[0] == "127.0.0.1"
    assert f'<meta name="eyeful-view" content="{token}">' in client.get(url).text
    assert client.get(f"{url}transcripts/{TRANSCRIPT}.html").text == "said"
    assert client.get(f"{url}private.html").status_code == 404
    assert client.get(url, headers={"Host": "site.example"}).status_code == 403
    assert client.get(url.removesuffix(f"{token}/")).status_code == 403


@pytest.mark.slow
@pytest.mark.parametrize("used", [None, "evals/ours.jsonl"])
def test_the_command_serves_an_old_run_and_finds_the_labels_file(tmp_path, client, used):
    run = tmp_path / ".eyeful/latest"
    records.write(run / "records.jsonl", [record(1, title="Round the total")])
    (run / "report.html").write_text("an earlier release's page")
    (run / "report.json").write_text(json.dumps({"format": 1, "labels": used}))
    (tmp_path / "evals").mkdir()
    (tmp_path / "evals/ours.jsonl").touch()
    command = [sys.executable, "-m", "pytest_eyeful", "view"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, token = re.search(r"http://.*/(\w+)/", server.stdout.readline()).group(0, 1)
            assert "s001" in client.get(url).text
            client.post(f"{url}labels", json=label("a"), headers={"X-Eyeful-Token": token})
        finally:
            server.send_signal(signal.SIGINT)
        said = server.stdout.read()
    assert server.returncode == 0
    assert json.loads((tmp_path / (used or "eyeful-labels.jsonl")).read_text())["message"] == "a"
    assert ("--eyeful-labels=eyeful-labels.jsonl" in said) == (not used)


def test_the_command_names_what_keeps_it_from_starting(tmp_path, viewer):
    records.write(tmp_path / "records.jsonl", [record(1)])
    taken = cli("view", tmp_path, "--port", viewer.server.server_port, cwd=tmp_path)
    assert "Cannot listen on port" in taken.stderr
    viewer.path.write_text("{")
    assert "labels.jsonl, line 1" in cli("view", tmp_path, "--labels", viewer.path).stderr
    (tmp_path / "report.json").write_text('{"labels": "gone/labels.jsonl"}')
    assert "gone/labels.jsonl, which is not here" in cli("view", tmp_path).stderr
