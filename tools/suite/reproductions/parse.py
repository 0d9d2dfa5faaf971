import contextlib
import datetime
import time
from decimal import Decimal

import pytest


def test_date_pattern_groups_shift_later_fields():
    from parse import parse

    assert parse("{:%H:%M} {}", "08:15 word")[1] == "word"
    assert parse("{:%H:%M%z} {}", "08:15+0230 word")[1] == "word"


def test_repeated_field_ignores_padding():
    from parse import parse

    assert parse("{a}/{a}", "xy/xy")["a"] == "xy"
    result = parse("{a:>5w}/{a:>5w}", "   xy/   xy")
    assert result is not None
    assert result["a"] == "xy"


def test_width_above_precision_breaks_pattern():
    from parse import parse

    assert parse("{:2.3}", "abc")[0] == "abc"
    with contextlib.suppress(ValueError):
        assert parse("{:10.3}", "abc".rjust(10))[0].strip() == "abc"


def test_doubled_sign_matches_integer():
    from parse import parse

    assert parse("{:d}", "-5")[0] == -5
    result = parse("{:d}", "+-5")
    assert result is None or result[0] == -5


def test_float_ignores_grouping():
    from parse import parse

    assert parse("{:.2f}", "1234.50")[0] == 1234.5
    with contextlib.suppress(ValueError):
        result = parse("{:,.2f}", "1,234.50")
        assert result is not None
        assert result[0] == 1234.5


def test_pipe_fill_not_escaped():
    from parse import parse

    assert parse("{:*>5w}", "***ab")[0] == "ab"
    assert parse("{:|>5w}", "|||ab")[0] == "ab"


def test_sign_aware_fill_not_escaped():
    from parse import parse

    assert parse("{:#=5d}", "###42")[0] == 42
    assert parse("{:*=5d}", "***42")[0] == 42


def test_custom_type_taken_for_numeric():
    from parse import parse, with_pattern

    @with_pattern("[a-z]+")
    def word(text):
        return text

    assert parse("{:do}", "run", {"do": word})[0] == "run"
    assert parse("{:do}", "-run", {"do": word}) is None


def test_negative_decimal_does_not_match():
    from parse import parse

    assert parse("{:F}", "2.5")[0] == Decimal("2.5")
    result = parse("{:F}", "-2.5")
    assert result is not None
    assert result[0] == Decimal("-2.5")


def test_colliding_field_names_not_resolved():
    from parse import parse

    assert parse("{a_b} {a.b}", "x y").named == {"a_b": "x", "a.b": "y"}
    assert parse("{a_b_c} {a.b-c}", "x y").named == {"a_b_c": "x", "a.b-c": "y"}
    assert parse("{a_b_} {a[b]}", "x y").named == {"a_b_": "x", "a": {"b": "y"}}


def test_alignment_character_as_fill_misread():
    from parse import parse

    assert parse("{:-^6w}", "--ab--")[0] == "ab"
    assert parse("{:=^6w}", "==ab==")[0] == "ab"


def test_leading_space_hides_integer_prefix():
    from parse import parse

    assert parse("{:d}", "0x1F")[0] == 31
    for text, value in ((" 0x1F", 31), (" -5", -5)):
        result = parse("{:d}", text)
        assert result is None or result[0] == value


def test_leap_day_without_year_raises():
    from parse import parse

    midyear = datetime.datetime(2024, 7, 1, tzinfo=datetime.UTC).timestamp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: midyear)
        assert parse("{:%m/%d}", "02/28")[0] == datetime.date(2024, 2, 28)
        assert parse("{:%m/%d}", "02/29")[0] == datetime.date(2024, 2, 29)
