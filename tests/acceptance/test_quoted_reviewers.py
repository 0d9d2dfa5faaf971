"""A test may hand a reviewer's words to pytest, which prints them."""

import re

import pytest

LOUD = r'print("ok\n::error::one \x1b[2J" + " ::error::two" * 20, file=sys.stderr); sys.exit(3)'
LENIENT = """
@pytest.mark.eyeful(datasets.from_file("shop.json").named("lenient"), [MINE])
def test_lenient(subject, reviewer, scorer):
    with pytest.raises(ReviewLost) as lost:
        reviewer.review(subject.change)
    assert str(lost.value).replace("\\n", "").isprintable()
    pytest.{outcome}(str(lost.value) + "\\n::error::three \\x1b[2J")
"""


@pytest.mark.parametrize("outcome", ["xfail", "skip"])
def test_the_reason_for_an_xfail_or_a_skip_stays_text(project, outcome):
    project.set_up(LOUD, subjects=1, more=LENIENT.format(outcome=outcome))
    project.run("-k", "test_lenient", "-vv", "-ra", status=1)  # since every review failed
    [(ended, message)] = project.junit.values()
    assert ended == "skipped"
    for text in (project.output, message):
        assert r"error::one \x1b[2J" in " ".join(text.split())
        assert "\x1b" not in text
        assert not re.search(r"(?m)^\s*::", text)
