import contextlib
from datetime import timedelta

import pytest


def test_equality_ignores_component_name():
    from icalendar import Event, Todo

    assert Event(uid="1") == Event(uid="1")
    assert (Event(uid="1") == Todo(uid="1")) is False


def test_empty_duration_accepted():
    from icalendar import vDuration

    assert vDuration.from_ical("PT0S") == timedelta(0)
    for text in ("P", "PT"):
        with pytest.raises(ValueError):  # noqa: PT011
            vDuration.from_ical(text)


def test_malformed_offset_digits_accepted():
    from icalendar import vUTCOffset

    assert vUTCOffset.from_ical("+0159") == timedelta(minutes=119)
    with pytest.raises(ValueError):  # noqa: PT011
        vUTCOffset.from_ical("+0199")


def test_offset_sign_not_validated():
    from icalendar import vUTCOffset

    assert vUTCOffset.from_ical("+0100") == timedelta(hours=1)
    with contextlib.suppress(ValueError):
        assert vUTCOffset.from_ical("0100") == timedelta(hours=1)


def test_jcal_offset_type_not_checked():
    from icalendar import vUTCOffset
    from icalendar.error import JCalParsingError

    head = ["tzoffsetto", {}, "utc-offset"]
    assert vUTCOffset.from_jcal([*head, "+01:00"]).td == timedelta(hours=1)
    with pytest.raises(JCalParsingError):
        vUTCOffset.from_jcal([*head, None])


def test_month_copy_drops_params():
    from icalendar.prop import vMonth

    assert vMonth(3, params={"X-A": "1"}).params.get("X-A") == "1"
    assert vMonth(vMonth(3), params={"X-A": "1"}).params.get("X-A") == "1"


def test_malformed_rule_part_skipped():
    from icalendar import vRecur

    assert vRecur.from_ical("FREQ=DAILY;COUNT=5;")["COUNT"] == [5]
    with pytest.raises(ValueError):  # noqa: PT011
        vRecur.from_ical("FREQ=DAILY;COUNT5")


def test_weekday_ordinal_not_range_checked():
    from icalendar import vWeekday

    assert vWeekday("53MO").relative == 53
    for text in ("0MO", "99MO"):
        with pytest.raises(ValueError):  # noqa: PT011
            vWeekday(text)
