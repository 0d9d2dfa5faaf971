import contextlib
import io
import warnings
from datetime import datetime, timedelta

import pytest


def ical_zone(*properties):
    from dateutil.tz import tzical

    lines = ["BEGIN:VTIMEZONE", "TZID:Here", "BEGIN:STANDARD", "DTSTART:19900101T000000"]
    lines += ["TZOFFSETFROM:+0100", *properties, "END:STANDARD", "END:VTIMEZONE"]
    return tzical(io.StringIO("\r\n".join(lines))).get()


def test_comma_before_year_read_as_decimal():
    from dateutil.parser import parse

    default = datetime(2001, 2, 3)
    assert parse("Jan 5,2020", default=default) == datetime(2020, 1, 5)
    assert parse("Jan 15,2020", default=default) == datetime(2020, 1, 15)


def test_tz_string_offset_seconds_refused():
    from dateutil.tz import tzstr

    day = datetime(2020, 1, 1)
    assert tzstr("ABC-5:30").utcoffset(day) == timedelta(hours=5, minutes=30)
    assert tzstr("ABC-5:30:15").utcoffset(day) == timedelta(hours=5, minutes=30, seconds=15)


def test_comma_format_without_standard_offset():
    from dateutil.tz import tzstr

    rules = ",3,2,0,7200,11,1,0,7200,3600"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert tzstr(f"ABC3DEF{rules}").utcoffset(datetime(2020, 1, 1)) == timedelta(hours=-3)
        with contextlib.suppress(ValueError):
            tzstr(f"ABC{rules}")


def test_word_after_month_of_swallowed():
    from dateutil.parser import parse

    default = datetime(2001, 2, 3)
    assert parse("May of 2020", default=default) == datetime(2020, 5, 3)
    with pytest.raises(ValueError):  # noqa: PT011
        parse("May of rubbish", default=default)


def test_fuzzy_dash_after_time_refused():
    from dateutil.parser import parse

    expected = datetime(2020, 1, 15, 10, 30)
    assert parse("2020-01-15 10:30 team lunch", fuzzy=True) == expected
    assert parse("2020-01-15 10:30 - team lunch", fuzzy=True) == expected


def test_iso_time_accepts_short_fields():
    from dateutil.parser import isoparse

    assert isoparse("2020-01-15T12:03") == datetime(2020, 1, 15, 12, 3)
    with pytest.raises(ValueError):  # noqa: PT011
        isoparse("2020-01-15T12:3")


def test_easter_offset_past_year_end_crashes():
    from dateutil.rrule import YEARLY, rrule

    start, easter = datetime(2021, 3, 1), datetime(2021, 4, 4)
    assert rrule(YEARLY, start, byeaster=0)[0] == easter
    with contextlib.suppress(ValueError):
        assert rrule(YEARLY, start, byeaster=(0, 300))[0] == easter


def test_large_nth_weekday_crashes():
    from dateutil.rrule import MO, MONTHLY, rrule

    start, monday = datetime(2021, 12, 1), datetime(2021, 12, 6)
    assert rrule(MONTHLY, start, byweekday=MO(1))[0] == monday
    with contextlib.suppress(ValueError):
        assert rrule(MONTHLY, start, byweekday=(MO(1), MO(20)))[0] == monday


def test_previous_year_week_count_wrong():
    from dateutil.rrule import MO, YEARLY, rrule

    def first_day(year, week):
        return rrule(YEARLY, datetime(year, 1, 1), byweekno=week, wkst=MO)[0]

    assert first_day(2021, 53) == datetime(2021, 1, 1)
    assert first_day(2022, 52) == datetime(2022, 1, 1)


def test_ical_offset_not_range_checked():
    assert ical_zone("TZOFFSETTO:+0159").utcoffset(datetime(2020, 1, 1)) == timedelta(minutes=119)
    with pytest.raises(ValueError):  # noqa: PT011
        ical_zone("TZOFFSETTO:+0199")


def test_missing_offset_to_misreported():
    assert ical_zone("TZOFFSETTO:+0100").utcoffset(datetime(2020, 1, 1)) == timedelta(hours=1)
    with pytest.raises(ValueError, match=r"(?i)offsetto"):
        ical_zone()


def test_tab_folded_line_not_joined():
    day = datetime(2020, 1, 1)
    assert ical_zone("TZOFFSETTO:+0100", "TZNAME:AB", " CD").tzname(day) == "ABCD"
    assert ical_zone("TZOFFSETTO:+0100", "TZNAME:AB", "\tCD").tzname(day) == "ABCD"
