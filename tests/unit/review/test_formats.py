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
        ('[{"message": "a"}, {"message": "b", "line": "top"}]', "finding 2 .* not a line number"),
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


@given(shapes.map(json.dumps) | st.text() | shapes.map(sarif))
def test_any_output_gives_findings_or_a_clear_error(output):
    with contextlib.suppress(Unreadable):
        assert all(finding.message for finding in read(output))


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=3), st.data())
def test_a_whole_document_reads_back_and_a_cut_one_never_does(messages, data):
    document = json.dumps({"findings": [{"tags": [], "message": text} for text in messages]})
    assert [finding.message for finding in read(document)] == [text.strip() for text in messages]
    with pytest.raises(Unreadable):
        read(document[: data.draw(st.integers(0, len(document) - 1))])
