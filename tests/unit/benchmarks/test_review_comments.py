"""Review comments: reading them, dividing them, and retrieving from them."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit.benchmarks import CUTOFF, HUNK, raw
from kit.repositories import write
from kit.reviews import review_by

from pytest_eyeful import EyefulError, datasets, reviewers
from pytest_eyeful.benchmarks.review_comments import comments
from pytest_eyeful.benchmarks.review_comments.dataset import divide
from pytest_eyeful.model import Trial
from pytest_eyeful.repo import diffs
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.store.tables import as_row
from pytest_eyeful.subjects.dataset import Sources


def parsed(rows):
    return comments.in_order(comments.from_row(as_row("", row)) for row in rows)


def test_the_known_split():
    sizes = enumerate((8, 40, 7, 4, 64))
    rows = [raw(100 * r + n + 1, n, f"o/r{r}") for r, size in sizes for n in range(size)]
    parts = divide(parsed(rows), CUTOFF, (15, 35))
    assert (len(parts.tune), len(parts.test)) == (14, 24)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: reviewers.retrieval(top=2.5), "a whole top"),
        (lambda: reviewers.retrieval(floor="0.5"), "a floor from 0 to 1"),
        (lambda: datasets.review_comments("c.json", CUTOFF, sizes=15), "two whole numbers"),
    ],
)
def test_a_bad_option_is_named(make, said):
    with pytest.raises(EyefulError, match=said):
        make()


HISTORIES = st.lists(
    st.tuples(st.integers(-3, 6), st.sampled_from(["o/a", "o/b"]), st.integers(1, 9)),
    min_size=8,
    max_size=40,
).map(lambda rows: [raw(n, *row, path=f"f{n % 3}.py") for n, row in enumerate(rows, start=1)])


@pytest.mark.slow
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


@pytest.mark.slow
@given(HISTORIES)
def test_nothing_from_the_cutoff_on_can_be_retrieved(context, rows):
    rows = [*rows, raw(99, 9, pr=99)]
    write(context.root, {"c.json": rows})
    entry, *_ = datasets.review_comments("c.json", CUTOFF).entries(Sources(None, (context.root,)))
    everything = reviewers.retrieval(floor=0, top=99, similarity="lexical")
    trial = Trial("c", "judge", "r", "s", 1, "p", 1, 1)
    review = review_by(everything, Request(entry.build(context).change, trial, context, Reader()))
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


@pytest.mark.parametrize(
    ("fields", "lines"),
    [
        ({"line": 21, "original_line": 23}, (23, None)),
        ({"line": 31, "original_line": 23, "start_line": 29}, (21, 23)),
        ({"original_line": 23, "original_start_line": 22}, (22, 23)),
        ({"line": 11, "side": "LEFT"}, (21, None)),
        ({"original_line": 23, "original_start_line": 11, "start_side": "LEFT"}, (21, 23)),
    ],
)
def test_a_comment_stands_where_it_was_made(fields, lines):
    hunk = "@@ -10,3 +20,4 @@\n a\n-b\n+c\n+d\n e"
    [comment] = parsed([raw(1, diff_hunk=hunk, **fields)])
    assert comment.lines == lines
    assert [comment.for_corpus()] == parsed([raw(1, diff_hunk=hunk, line=comment.line)])
