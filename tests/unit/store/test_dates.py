from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_eyeful.errors import Unreadable
from pytest_eyeful.store import dates


@pytest.mark.parametrize(
    "spelling",
    [
        *("2025-04-13T14:30:00Z", "2025-04-13 14:30", "2025-04-13T16:30:00+02:00", "1744554600"),
        *("13/04/2025 14:30", "4/13/2025 2:30 PM", "13.04.2025 14:30", "2025/04/13 14:30:00 UTC"),
        *("13 Apr 2025 14:30", "Sun, 13 Apr 2025 14:30:00 GMT", "April 13, 2025, 2:30pm"),
    ],
)
def test_spellings_of_a_date(spelling):
    assert dates.read(spelling) == datetime(2025, 4, 13, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling", ["03/04/2025", "45760", "45760.6", "April 2025", "soon", "2025-04-13 14:30 CET"]
)
def test_a_date_that_could_be_misread_is_refused(spelling):
    with pytest.raises(Unreadable, match="Write it like"):
        dates.read(spelling)


@given(st.text("0123456789-/.: TZ+aAprM", max_size=30))
def test_any_text_gives_a_date_or_a_clear_error(text):
    try:
        assert dates.read(text).tzinfo == UTC
    except Unreadable as error:
        assert "Write it like" in str(error)  # noqa: PT017
