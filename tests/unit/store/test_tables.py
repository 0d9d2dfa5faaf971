import csv
import io

from hypothesis import given
from hypothesis import strategies as st
from kit.repositories import write

from pytest_eyeful.store import tables


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r")),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv_cell(tmp_path, text, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([["id", "text"], [1, text]])
    write(tmp_path, {"any.csv": file.getvalue()})
    [row] = tables.read_rows(tmp_path / "any.csv", ["id", "text"])
    assert (row.text("text") or "") == text.strip()
