import contextlib
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruff import find_ruff_bin

from pytest_eyeful import Finding
from pytest_eyeful.errors import Unreadable
from pytest_eyeful.review.formats.reader import Reader

read = Reader().read
ONE = '{"path": "cart.py", "line": 41, "message": "Wrong {total}"}'
DOCUMENT = f'{{"findings": [{ONE}]}}'
EXPECTED = (Finding("Wrong {total}", "cart.py", 41),)


def sarif(*results, **run):
    return json.dumps({"version": "2.1.0", "runs": [{"tool": {}, "results": results, **run}]})


@pytest.mark.parametrize(
    "output",
    [
        DOCUMENT,
        f"[{ONE}]",
        f"\ufeff{DOCUMENT}\r\n",
        f"Here you are [1]: use {{braces}} and x = []\n```json\n{DOCUMENT}\n```\nDone {{",
        f'<think>maybe {{"findings": []}} or {{</think>{DOCUMENT}',
        f'{{"level": "info"}}\n{DOCUMENT}\n{DOCUMENT}',
        DOCUMENT.replace("41", '"41"'),
        DOCUMENT.replace("41", "41.0"),
        DOCUMENT.replace("cart.py", "./cart.py"),
        DOCUMENT.replace("cart.py", ".\\\\cart.py"),
        DOCUMENT.replace("cart.py", "/checkout/cart.py"),
        DOCUMENT.replace("path", "file").replace("line", "start_line"),
        DOCUMENT.replace("findings", "Findings").replace("message", "Message"),
    ],
)
def test_our_format_in_any_dress(output):
    assert read(output, "/checkout") == EXPECTED


@pytest.mark.parametrize(
    "output",
    [
        "[]",
        '{"findings": []}',
        "Nothing:\n```json\n[]\n```\nBye",
        "done\n[]\n",
        sarif(),
        '{"diagnostics": []}',
        '{"source": {"name": "lint"}}',
    ],
)
def test_zero_findings_must_be_said(output):
    assert read(output) == ()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("", "no findings document"),
        ("LGTM, though items = [] is odd", "no findings document"),
        ("items = []", "no findings document"),
        ('{"error": "quota"}', "no findings document"),
        ('{"findings": [], "error": "quota"}', "reports an error"),
        ('{"findings": null}', "must be a list"),
        ('{"findings": [{"tags": [], "message": "cut of', "breaks off"),
        ('{"findings": []}\n{"findings": [{"message": "cut', "breaks off"),
        ('<think>{"findings": []}', "no findings document"),
        (f'{{"findings": []}} {DOCUMENT}', "several"),
        ('{"findings": [{"line": 1}]}', "finding 1 is malformed: it has no `message`"),
        ('{"version": "2.1.0", "runs": []}', "no run"),
        ('{"version": "2.1.0", "runs": [{"tool": {}}]}', "did not finish"),
        (sarif(invocations=[{"executionSuccessful": False}]), "did not finish"),
        ('{"version": "2.1.0", "runs": [7]}', "unexpected shape"),
        pytest.param('{"a":' * 100_000, "nested too deeply", id="deep"),
        pytest.param('{"a" ' * 100_000, "full of broken JSON", id="broken"),
        pytest.param(json.dumps([{"message": "a"}] * 10_001), "more than 10,000", id="many"),
    ],
)
def test_anything_else_is_an_error(output, cause):
    with pytest.raises(Unreadable, match=cause):
        read(output)


@pytest.mark.parametrize("style", ["sarif", "rdjson"])
def test_what_ruff_really_prints(tmp_path, style, snapshot):
    (tmp_path / "my café.py").write_text("x = 1\nimport os\n")
    options = ["--isolated", "--no-cache", "--select", "F401", "--output-format", style]
    done = subprocess.run([find_ruff_bin(), "check", *options], cwd=tmp_path, capture_output=True)
    [finding] = read(done.stdout.decode(), str(tmp_path))
    assert (finding.path, finding.line, finding.category) == ("my café.py", 2, "F401")
    assert finding.message == snapshot


def test_sarifs_indirections(snapshot):
    rule = {"id": "R1", "messageStrings": {"m": {"text": "{0} is {{odd}}"}}}
    place = {"artifactLocation": {"index": 0}, "region": {"startLine": 3, "endLine": 4}}
    output = sarif(
        {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}}
        | {"locations": [{"physicalLocation": place}]},
        {"message": {"text": "nowhere"}, "level": "note"},
        {"message": {"text": "fine"}, "kind": "pass"},
        {"message": {"text": "hushed"}, "suppressions": [{"kind": "inSource"}]},
        tool={"driver": {"rules": [rule]}},
        artifacts=[{"location": {"uri": "a%20b.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={
            "SRC": {"uri": "src/", "uriBaseId": "TOP"},
            "TOP": {"uri": "file:///c/"},
        },
    )
    assert read(output, "/c")[0] == Finding("x is {odd}", "src/a b.py", 3, 4, "warning", "R1")
    assert read(output, "/c") == snapshot


@pytest.mark.parametrize(
    ("output", "fields"),
    [
        (
            '{"a": {"b": [{"at": {"file": "cart.py"}, "line": 41, "text": "Wrong {total}"}]}}',
            {"findings": "a.b", "path": "at.file", "message": "text"},
        ),
        (json.dumps({"result": f"Sure:\n```json\n{DOCUMENT}\n```"}), {"findings": "result"}),
        (
            "\n".join(json.dumps({"parts": [{"text": t}]}) for t in ("thinking", DOCUMENT)),
            {"findings": "parts.-1.text"},
        ),
    ],
)
def test_other_shapes_through_a_field_mapping(output, fields):
    assert read(output, fields=fields) == EXPECTED


KEYS = "findings runs version results message text line path diagnostics location repro locations"
shapes = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=12,
)


@pytest.mark.slow
@given(shapes.map(json.dumps) | st.text() | shapes.map(sarif))
def test_any_output_gives_findings_or_a_clear_error(output):
    with contextlib.suppress(Unreadable):
        assert all(finding.message for finding in read(output))


@pytest.mark.slow
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=3), st.data())
def test_a_whole_document_reads_back_and_a_cut_one_never_does(messages, data):
    document = json.dumps({"findings": [{"tags": [], "message": text} for text in messages]})
    assert [finding.message for finding in read(document)] == [text.strip() for text in messages]
    with pytest.raises(Unreadable):
        read(document[: data.draw(st.integers(0, len(document) - 1))])


DIAGNOSTIC = {"message": "m", "location": {"path": "cart.py", "range": {"start": {"line": 2}}}}


def test_rdjsonl_has_a_finding_on_each_line():
    lines = [DIAGNOSTIC | {"severity": "ERROR"}, {"message": "log", "level": 1}, {"message": "n"}]
    output = "\n".join(map(json.dumps, lines))
    assert read(output) == (Finding("m", "cart.py", 2, severity="error"), Finding("n"))
    with pytest.raises(Unreadable, match="breaks off"):
        read(f'{output}\n{{"mess')


def test_rdjsons_severity_is_the_default_of_its_diagnostics():
    own = [{}, {"severity": "INFO"}, {"severity": 2}, {"severity": "UNKNOWN_SEVERITY"}]
    document = {"severity": "ERROR", "diagnostics": [DIAGNOSTIC | each for each in own]}
    severities = [finding.severity for finding in read(json.dumps(document))]
    assert severities == ["error", "info", "warning", "error"]


@pytest.mark.parametrize(
    "reference",
    [
        {"rule": {"index": 0, "toolComponent": {"index": 0}}},
        {"ruleIndex": 0, "rule": {"toolComponent": {"name": "pack"}}},
        {"ruleId": "py/x"},
    ],
)
def test_a_sarif_rule_in_an_extension(reference):
    rule = {"id": "py/x", "defaultConfiguration": {"level": "error"}}
    pack = {"name": "pack", "rules": [rule], "globalMessageStrings": {"m": {"text": "Bad {0}"}}}
    tool = {"driver": {"rules": [{"id": "other"}]}, "extensions": [pack]}
    output = sarif(reference | {"message": {"id": "m", "arguments": ["{{x}}"]}}, tool=tool)
    assert read(output) == (Finding("Bad {{x}}", severity="error", category="py/x"),)


@pytest.mark.parametrize(
    ("name", "uri", "path"),
    [
        ("ROOTPATH", "file:///", "cart.py"),
        ("SRCROOT", "file:///builds/acme/shop/", "cart.py"),
        ("%SRCROOT%", "file:///C:/shop/", "cart.py"),
        ("SRCROOT", "file:///checkout/shop", "shop/cart.py"),
        ("INCLUDES", "file:///usr/include/", "/usr/include/cart.py"),
    ],
)
def test_sarifs_base_uris(name, uri, path):
    place = {"artifactLocation": {"uri": "cart.py", "uriBaseId": name}, "region": {"charOffset": 9}}
    result = {"message": {"text": "m"}, "locations": [{"physicalLocation": place}]}
    [finding] = read(sarif(result, originalUriBaseIds={name: {"uri": uri}}), "/checkout")
    assert finding.path == path
    assert "char_offset" in finding.unresolved


RESULT = {"type": "result", "is_error": False, "result": DOCUMENT}
EVENTS = [{"type": "system"}, {"type": "assistant", "message": {"content": []}}]


@pytest.mark.parametrize("fields", [None, {"findings": "result"}, {"findings": "result.findings"}])
@pytest.mark.parametrize(
    "result", [RESULT, RESULT | {"result": "Done", "structured_output": json.loads(DOCUMENT)}]
)
def test_an_agents_envelope(result, fields):
    def forms(last):
        events = [*EVENTS, last]
        return json.dumps(last), json.dumps(events), "\n".join(map(json.dumps, events))

    for output in forms(result):
        assert read(output, fields=fields) == EXPECTED
    for output in forms(result | {"is_error": True}) + forms(result | {"subtype": "error_max"}):
        with pytest.raises(Unreadable, match="reports an error"):
            read(output, fields=fields)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ('{"type": "turn.failed", "error": {"message": "quota"}}', "quota"),
        ('{"text": "{', "breaks"),
    ],
)
def test_an_earlier_message_does_not_stand_for_a_failed_turn(last, cause):
    with pytest.raises(Unreadable, match=cause):
        read(f"{json.dumps({'text': '[]'})}\n{last}", fields={"findings": "text"})


@pytest.mark.parametrize("findings", ["findings", "result", "result.findings"])
def test_a_title_is_joined_with_its_body(findings):
    document = {"findings": [{"title": "T", "body": "B", "at": {"file": "cart.py", "n": 2}}]}
    output = document if findings == "findings" else {"result": f"x = []\n{json.dumps(document)}"}
    fields = {"findings": findings, "message": ["title", "body"], "path": "at.file", "line": "at.n"}
    assert read(json.dumps(output), fields=fields) == (Finding("T\nB", "cart.py", 2),)
    assert read('[{"title": "T", "body": "B"}]') == (Finding("T\nB"),)


def test_a_sarif_fix_at_no_finite_line_does_not_cost_the_finding():
    file = {"artifactLocation": {"uri": "cart.py"}}
    change = file | {"replacements": [{"deletedRegion": {"startLine": float("inf")}}]}
    result = {"message": {"text": "Wrong"}, "locations": [{"physicalLocation": file}]}
    output = sarif(result | {"fixes": [{"artifactChanges": [change]}]})
    assert read(output) == (Finding("Wrong", "cart.py", severity="warning"),)
