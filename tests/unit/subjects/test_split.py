"""The two halves of a dataset."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_eyeful import EyefulError, datasets
from pytest_eyeful.subjects.dataset import Dataset, Entry, Sources


def halves(dataset):
    return [dataset.split(half).entries(Sources(None, ())) for half in ("dev", "test")]


def made_of(subjects):
    entries = [Entry(f"s{n}", p, None, None, files=files) for n, (p, files) in enumerate(subjects)]
    return Dataset("shop", "judge", lambda _: entries)


def ids(entries):
    return {entry.id for entry in entries}


@pytest.mark.parametrize("dataset", [datasets.bugs(dense=True), datasets.regressions()])
def test_the_halves_make_the_whole_and_share_no_project(dataset):
    dev, test = halves(dataset)
    assert ids(dev) | ids(test) == ids(dataset.entries(Sources(None, ())))
    assert not {entry.project for entry in dev} & {entry.project for entry in test}


def test_only_dev_is_for_tuning():
    dev, test = map(datasets.bugs().split, ("dev", "test"))
    assert (dev.name, dev.for_tuning) == ("bugs-dev", True)
    assert (test.name, test.for_tuning) == ("bugs-test", False)


FILES = st.lists(st.sampled_from([f"m{n}.py" for n in range(12)]), max_size=3).map(tuple)
ONE_PROJECT = [("shop", (f"m{n}.py",)) for n in range(12)]


@given(st.lists(st.tuples(st.sampled_from(["shop", "till", "cart"]), FILES), max_size=11))
def test_one_large_project_is_divided_by_file_and_more_subjects_move_none(more):
    before, after = halves(made_of(ONE_PROJECT)), halves(made_of(ONE_PROJECT + more))
    assert all(ids(old) <= ids(new) for old, new in zip(before, after, strict=True))
    dev, test = ({(e.project, file) for e in half for file in e.files} for half in after)
    assert not dev & test


def test_a_subject_with_files_of_both_halves_is_left_out_and_told_of():
    everywhere = ("shop", tuple(f"m{n}.py" for n in range(12)))
    dev, test = halves(made_of([*ONE_PROJECT, everywhere]))
    assert len(dev) + len(test) == 12
    assert "Neither half holds the 1 subject" in dev[0].caveats[0]


def test_an_empty_half_and_a_wrong_name_are_refused():
    with pytest.raises(EyefulError, match="No subject falls in the"):
        halves(made_of(ONE_PROJECT[:1]))
    with pytest.raises(EyefulError, match="half='train' is unknown"):
        datasets.bugs().split("train")
