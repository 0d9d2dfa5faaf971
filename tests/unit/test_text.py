from hypothesis import given
from hypothesis import strategies as st

from pytest_eyeful.text import line_range


@given(st.integers(1, 10**6), st.integers(1, 10**6))
def test_line_ranges_come_out_in_order(a, b):
    assert line_range(a, str(b)) == line_range(f"L{a}-L{b}") == (min(a, b), max(a, b))
