import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit.repositories import commit

from pytest_eyeful import Change
from pytest_eyeful.repo import git
from pytest_eyeful.repo.edits import Edit, to_patch


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(st.text("ab \n\r\\-+é\x0c", min_size=1, max_size=8), min_size=3, max_size=3))
def test_an_edit_becomes_a_patch_that_git_applies_exactly(tmp_path, texts):
    before, old, new = texts
    head = commit(tmp_path, {"my file.py": before + old})
    change = Change("", checkout=tmp_path, head=head)
    if patch := to_patch(change, [Edit("./my file.py", old, new)]):
        git.apply(tmp_path, patch)
    assert (tmp_path / "my file.py").read_bytes().decode() == (before + old).replace(old, new, 1)
