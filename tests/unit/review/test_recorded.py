import pytest
from kit.repositories import write

from pytest_eyeful import Change, EyefulError, Finding, reviewers
from pytest_eyeful.model import Trial


def test_a_tool_column_picks_the_reviewers_own_rows(bench):
    write(bench.root, {"f.csv": "subject,tool,message\ns0,mine,One\ns0,theirs,Two\n"})

    def replayed(tool):
        trial = Trial("shop", "judge", tool, "s0", 1, "shop", 1, 1)
        return reviewers.recorded(tool, "f.csv").review(Change(""), trial, bench, None).findings

    assert replayed("mine") == (Finding("One"),)
    with pytest.raises(EyefulError, match="has the tool 'other'"):
        replayed("other")
