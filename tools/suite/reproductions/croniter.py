import os
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo


def fires(expression, start, count, **options):
    from croniter import croniter

    schedule = croniter(expression, start, **options)
    return [schedule.get_next(datetime) for _ in range(count)]


def test_alternative_time_in_dst_gap_is_returned():
    zone = ZoneInfo("Australia/Lord_Howe")
    assert fires("15 * * * *", datetime(2024, 10, 5, 1, 40, tzinfo=zone), 1)[0].minute == 15
    assert fires("15 * * * *", datetime(2024, 10, 6, 1, 40, tzinfo=zone), 1)[0].minute == 15


def test_nth_weekday_checked_with_assert():
    code = (
        "from croniter import croniter as c; print(*(c.is_valid(f'0 0 * * 1#{n}') for n in (2, 7)))"
    )
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-B", "-O", "-c", code], env=env, timeout=20)
    assert output.split() == [b"True", b"False"]


def test_maximum_start_with_step_fills_cycle():
    start = datetime(2024, 1, 1)
    assert [time.minute for time in fires("58/15 * * * *", start, 2)] == [58, 58]
    assert [time.minute for time in fires("59/15 * * * *", start, 2)] == [59, 59]


def test_rebased_range_fires_below_lower_bound():
    start = datetime(2024, 1, 1, 0, 2)
    assert fires("*/15 * * * *", start, 1, expand_from_start_time=True)[0].minute == 17
    times = fires("10-50/15 * * * *", start, 8, expand_from_start_time=True)
    assert all(10 <= time.minute <= 50 for time in times)


def test_expand_does_not_encode_hash_id():
    from croniter import croniter

    expected = croniter.expand("H * * * *", hash_id=b"job")
    assert 0 <= expected[0][0][0] <= 59
    assert croniter.expand("H * * * *", hash_id="job") == expected


def test_alias_rotated_by_second_at_beginning():
    start = datetime(2024, 1, 1)
    first, second = fires("@daily", start, 2, hash_id="job")
    assert second - first == timedelta(days=1)
    first, second = fires("@daily", start, 2, hash_id="job", second_at_beginning=True)
    assert second - first == timedelta(days=1)


def test_day_31_to_last_fills_month():
    start = datetime(2024, 1, 1)
    assert fires("0 0 30-L * *", start, 1) == [datetime(2024, 1, 30)]
    assert fires("0 0 31-L * *", start, 1) == [datetime(2024, 1, 31)]


def test_range_low_end_not_checked():
    from croniter import croniter

    assert croniter.is_valid("0 0 1 1-3 *")
    assert not croniter.is_valid("0 0 1 0-0 *")


def test_plain_weekday_lost_beside_nth():
    from croniter import CroniterBadCronError

    start = datetime(2024, 1, 2)
    assert fires("0 0 * * 1#3", start, 1) == [datetime(2024, 1, 15)]
    try:
        times = fires("0 0 * * 1,1#3", start, 3)
    except CroniterBadCronError:
        return
    assert [time.day for time in times] == [8, 15, 22]


def test_day_list_with_last_taken_for_wildcard():
    start = datetime(2024, 1, 31)
    assert fires("0 0 2-30,L * *", start, 1) == [datetime(2024, 2, 2)]
    assert fires("0 0 2-31,L * *", start, 1) == [datetime(2024, 2, 2)]


def test_hashed_monthly_skips_short_months():
    start = datetime(2023, 1, 31, 23, 59, 59)
    assert fires("@monthly", start, 1) == [datetime(2023, 2, 1)]
    assert {fires("@monthly", start, 1, hash_id=f"job{n}")[0].month for n in range(100)} == {2}


def test_wrapped_range_out_of_step():
    start = datetime(2024, 1, 1, 12)
    assert [time.hour for time in fires("0 23-1 * * *", start, 3)] == [23, 0, 1]
    assert [time.hour for time in fires("0 22-4/3 * * *", start, 3)] == [22, 1, 4]


def test_strict_ignores_last_day_in_list():
    from croniter import croniter

    assert not croniter.is_valid("0 0 31 2 *", strict=True)
    assert croniter.is_valid("0 0 L 2 *", strict=True)
    assert croniter.is_valid("0 0 31,L 2 *", strict=True)


def test_sunday_anchor_numbered_seven():
    for start in (datetime(2024, 7, 15), datetime(2024, 7, 14)):
        times = fires("0 0 * * */2", start, 1, expand_from_start_time=True)
        assert times == [start + timedelta(days=2)]


def test_start_time_phase_read_in_utc():
    for offset in (0, 2):
        start = datetime(2024, 1, 1, 8, tzinfo=timezone(timedelta(hours=offset)))
        assert fires("0 */5 * * *", start, 1, expand_from_start_time=True)[0].hour == 13


def test_rebased_seconds_step_raises():
    start = datetime(2024, 1, 1, 0, 0, 7)
    assert fires("*/5 * * * *", start, 1, expand_from_start_time=True)[0].minute == 5
    first, second = fires("* * * * * */15", start, 2, expand_from_start_time=True)
    assert second - first == timedelta(seconds=15)
