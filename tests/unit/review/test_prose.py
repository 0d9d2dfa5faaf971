"""What becomes of a model's reading of prose. The scripted model proves the checks, not quality."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit.servers import in_turn, pointed, reading

from pytest_eyeful.errors import EyefulError, Halt, Unreadable
from pytest_eyeful.model import Change, Finding, Review, Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.prose import reader
from pytest_eyeful.review.prose.pieces import Pieces
from pytest_eyeful.review.reviewer import Request

TEXT = """\
Nice work.
[P1] /checkout/shop/cart.py:112-114 has no guard. An empty cart divides by zero.
Was this helpful?
Return 0 instead.
"""
RIGHT = pointed(2, 3, "/checkout/shop/cart.py", 112, end_line=114, severity="P1")


@pytest.fixture
def read(context):
    trial = Trial("shop", "judge", "mine", "s0", 1, "shop", 1, 1)

    def review(text, fields=None, **options):
        request = Request(Change("c"), trial, context, Reader())
        with context.track_usage():
            return reader.read(Review(output=text), request, "/checkout", fields, **options)

    return review


def questions(model):
    return [request.body["messages"][1]["content"] for request in model.requests]


def test_a_finding_is_the_reviewers_own_words_and_place(model, read):
    text = [*RIGHT["text"], {"first": 5, "last": 5}]
    model.answer = in_turn(reading(RIGHT | {"text": text, "message": "The model's own words"}))
    lines = TEXT.splitlines()
    assert read(TEXT).findings == (
        Finding(f"{lines[1]}\n{lines[3]}", "shop/cart.py", 112, 114, "P1"),
    )


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (reading(RIGHT | {"text": []}), "must be ranges within 1 to 5"),
        (reading(pointed(2, 6)), "must be ranges within 1 to 5"),
        (reading(pointed(3, 2)), "must be ranges within 1 to 5"),
        (reading(RIGHT | {"path": "shop/tax.py"}), '"shop/tax.py", is not written so'),
        (reading(RIGHT | {"path": "art.py"}), '"art.py", is not written so'),
        (reading(RIGHT | {"clause": "It crashes"}), '"It crashes", is not written so'),
        (reading(RIGHT | {"severity": "high"}), '"high", is not written so'),
        (reading(RIGHT | {"line": 12}), "12, is not in its line_piece"),
        (reading(RIGHT | {"line_piece": 1}), "112, is not in its line_piece"),
        (reading(RIGHT | {"line_piece": None}), "112, is not in its line_piece"),
        (reading(RIGHT | {"end_line": 115}), "115, ends no range"),
        (reading(RIGHT, kind="notice", shown_by=1), "A notice has no findings"),
        (reading(kind="pointer"), "has a piece that shows it"),
        (reading(kind="part"), "A part has findings"),
    ],
)
def test_an_answer_that_does_not_fit_the_text_is_sent_back(model, read, wrong, told):
    model.answer = in_turn(wrong, reading(RIGHT))
    assert [finding.place for finding in read(TEXT).findings] == ["shop/cart.py:112"]
    assert told in questions(model)[1]


@pytest.mark.parametrize("reply", [reading(pointed(9)), (500, {}, {"retry-after": 0}), {}])
def test_the_models_failure_is_an_error_and_never_the_reviewers(model, read, reply):
    model.answer = in_turn(reply)
    with pytest.raises(EyefulError) as raised:
        read(TEXT)
    assert not isinstance(raised.value, Unreadable)


@pytest.mark.parametrize(
    ("kind", "told"), [("notice", "no finished review"), ("pointer", "that it does not hold")]
)
def test_a_notice_is_not_a_clean_review(model, read, kind, told):
    model.answer = in_turn(reading(kind=kind, shown_by=2))
    with pytest.raises(Unreadable, match=f"{told}.*: Come back in an hour"):
        read("Thank you!\nCome back in an hour.")


def test_a_clean_review_needs_the_model_too(model, read):
    model.answer = in_turn(reading())
    review = read("No issues found.")
    assert (review.findings, review.splitter.model, len(model.requests)) == ((), "scripted", 1)


def test_comments_that_are_elsewhere_are_told_of(model, read):
    model.answer = in_turn(reading(RIGHT, kind="part"), reading(RIGHT))
    part, whole = read(TEXT).splitter, read(f"{TEXT}Bye.").splitter
    assert "that their text lacks" in part.caveat
    assert whole.caveat is None
    assert part.agrees_with(whole)


def test_two_faults_in_one_sentence_stay_two(model, read):
    faults = "the total is never rounded", "the rate is declared twice"
    model.answer = in_turn(reading(*(pointed(1, clause=fault) for fault in faults)))
    findings = read("Two slips: {}, and {}.".format(*faults)).findings
    assert tuple(finding.message for finding in findings) == faults


def test_a_link_into_a_pull_requests_diff_is_a_place(model, read):
    anchor = f"diff-{hashlib.sha256(b'cart.py').hexdigest()}"
    model.answer = in_turn(reading(pointed(1, None, anchor, 10, end_line=20)))
    [finding] = read(f"[No guard](https://example.org/pull/1/files#{anchor}R10-R20)").findings
    assert (finding.path, finding.line, finding.end_line) == (anchor, 10, 20)


def test_the_model_sees_the_same_text_however_it_was_printed(model, read):
    model.answer = in_turn(reading(RIGHT))
    events = "\n".join(json.dumps({"part": {"text": text}}) for text in ("Looking.", TEXT))
    read(TEXT)
    read(TEXT.replace("\n", "\r\n"))
    read(TEXT.replace("[P1]", "\x1b[31m[P1]\x1b[0m"))
    read(f"<think>Perhaps a.py:1?</think>\n{TEXT}")
    read(json.dumps({"type": "result", "is_error": False, "result": TEXT}))
    read(events, {"findings": "part.text"})
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "said",
    [
        'An empty cart gives NaN, and the API sends `{"findings": []}`.',
        '- cart.py:12 sends `{"findings": [{"message": "a"}]}`',
        'cart.py:12 wrongly sends\n```\n{"findings": []}\n```',
        'cart.py:12 returns `{"message": error}` and not\n```\n[]\n```',
    ],
)
def test_json_that_prose_quotes_is_not_its_findings(model, read, said):
    model.answer = in_turn(reading(pointed(1)))
    assert [finding.message for finding in read(said).findings] == [said.splitlines()[0]]


def test_an_empty_document_amid_a_functions_words_is_no_clean_review(model, read):
    model.answer = in_turn(reading(pointed(5)))
    said = 'The API sends\n```\n{"findings": []}\n```\nThat hides the error.'
    [finding] = read(said, expects_prose=False).findings
    assert finding.message == "That hides the error."


@pytest.mark.parametrize(
    ("said", "expects_prose", "messages"),
    [
        ('{"findings": []}', True, []),
        ('Here:\n```json\n{"findings": [{"message": "a"}]}\n```', True, ["a"]),
        ('Here is my review:\n```json\n{"findings": []}\n```', False, []),
    ],
)
def test_a_document_needs_no_model(read, said, expects_prose, messages):
    review = read(said, expects_prose=expects_prose)
    assert ([finding.message for finding in review.findings], review.splitter) == (messages, None)


@pytest.mark.parametrize(
    "said",
    [
        "",
        "<think>hm</think>",
        '{"error": "overloaded"}',
        '{"findings": [{"message": "cut',
        '{"type": "result", "is_error": true, "result": "No issues found."}',
        pytest.param("word " * 50_000, id="too long"),
    ],
)
def test_what_is_plainly_no_review_costs_no_call(model, read, said):
    with pytest.raises(Unreadable):
        read(said)
    assert not model.requests


def test_with_no_model_the_run_stops_and_says_how_to_name_one(read):
    with pytest.raises(Halt, match="EYEFUL_JUDGE_MODEL"):
        read("No issues found.")


@given(st.lists(st.sampled_from(["a", "word", ". ", "\n", " ", "12.", "<br>", "。"])))
def test_the_pieces_lose_nothing(parts):
    pieces = Pieces(text := "".join(parts))
    assert pieces.quote(range(1, len(pieces) + 1)) == text.strip()
    assert pieces.numbered().count("§") == len(pieces)
