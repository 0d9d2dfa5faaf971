import contextlib
from datetime import datetime, timedelta

import pytest


def positive_only(attribute):
    from marshmallow import Schema, ValidationError, fields, validates

    class Order(Schema):
        count = fields.Integer(attribute=attribute)

        @validates("count")
        def check(self, value, **kwargs):
            if value < 1:
                raise ValidationError("too few")

    return Order()


def test_timedelta_huge_integer_escapes_validation():
    from marshmallow import ValidationError, fields

    assert fields.TimeDelta().deserialize(5) == timedelta(seconds=5)
    with pytest.raises(ValidationError):
        fields.TimeDelta().deserialize(10**400)


def test_included_key_overwrites_validated_field():
    from marshmallow import INCLUDE, Schema, ValidationError, fields

    schema = Schema.from_dict({"user_id": fields.Integer(data_key="userId")})(unknown=INCLUDE)
    assert schema.load({"userId": "1", "note": "x"}) == {"user_id": 1, "note": "x"}
    with contextlib.suppress(ValidationError):
        assert schema.load({"userId": "1", "user_id": "text"})["user_id"] == 1


def test_validator_skipped_for_dotted_attribute():
    for attribute in ("amount", "line.amount"):
        assert "count" in positive_only(attribute).validate({"count": 0})
        assert 0 in positive_only(attribute).validate([{"count": 0}], many=True)


def test_invalid_value_kept_under_attribute():
    from marshmallow import ValidationError

    for attribute in (None, "amount"):
        with pytest.raises(ValidationError) as caught:
            positive_only(attribute).load({"count": 0})
        assert caught.value.valid_data == {}


def test_millisecond_timestamp_overflow_escapes_validation():
    from marshmallow import ValidationError, fields

    field = fields.DateTime(format="timestamp_ms")
    assert field.deserialize(2000) == datetime(1970, 1, 1, 0, 0, 2)
    with pytest.raises(ValidationError):
        field.deserialize(10**400)
