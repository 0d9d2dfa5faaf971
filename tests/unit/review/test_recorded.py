import pytest
from kit.repositories import write
from kit.reviews import review_by

from pytest_eyeful import Change, EyefulError, Finding, reviewers
from pytest_eyeful.model import Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request


def test_a_tool_column_picks_the_reviewers_own_rows(context):
    write(context.root, {"f.csv": "subject,tool,message\ns0,mine,One\ns0,theirs,Two\n"})

    def replayed(tool):
        trial = Trial("shop", "judge", tool, "s0", 1, "shop", 1, 1)
        return review_by(
            reviewers.recorded(tool, "f.csv"), Request(Change(""), trial, context, Reader())
        ).findings

    assert replayed("mine") == (Finding("One"),)
    with pytest.raises(EyefulError, match="has the tool 'other'"):
        replayed("other")
