from kit.manual import blocks
from kit.reviews import review_by

from pytest_eyeful import Change, reviewers
from pytest_eyeful.benchmarks.from_file import read_subjects
from pytest_eyeful.model import Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request


def test_json_examples_are_read(context, tmp_path):
    [findings], [recorded] = blocks("docs/findings.md", "json"), blocks("docs/reviewers.md", "json")
    assert Reader().read(findings)[0].repro.oracle == "implicit"
    (tmp_path / "recorded.json").write_text(recorded)
    reviewer = reviewers.recorded("mine", tmp_path / "recorded.json")
    trial = Trial("shop", "judge", "mine", "shop-12", 1, "shop", 1, 1)
    assert review_by(reviewer, Request(Change(""), trial, context, Reader())).findings[0].line == 41
    (tmp_path / "subjects.json").write_text(*blocks("docs/subjects.md", "json"))
    assert read_subjects(tmp_path / "subjects.json")[0][1].defects[0].end_line == 44
