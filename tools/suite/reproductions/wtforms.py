from datetime import UTC, date, datetime


def accepts(field, value):
    from wtforms.form import BaseForm

    form = BaseForm({"value": field})
    form.process(value=value)
    return form.validate()


def test_renumbered_nested_list_misnames_new_entries():
    from wtforms import FieldList, Form, StringField

    class Sheet(Form):
        rows = FieldList(FieldList(StringField()))

    rows = Sheet(rows=[["a"], ["b"]]).rows
    assert rows[1].append_entry("c").name == "rows-1-1"
    rows.pop_entry(0)
    assert rows[0].append_entry("d").name == "rows-0-2"


def test_date_maximum_excludes_its_own_day():
    from wtforms import DateTimeField
    from wtforms.validators import DateRange

    field = DateTimeField(validators=[DateRange(max=date(2020, 3, 10))])
    assert not accepts(field, datetime(2020, 3, 11, 12))
    assert accepts(field, datetime(2020, 3, 10, 12))


def test_aware_datetime_crashes_date_range():
    from wtforms import DateTimeField
    from wtforms.validators import DateRange

    field = DateTimeField(validators=[DateRange(min=date(2020, 3, 10))])
    assert accepts(field, datetime(2021, 1, 1))
    assert not accepts(field, datetime(2019, 1, 1, tzinfo=UTC))


def test_hostname_accepts_trailing_newline():
    from wtforms import StringField
    from wtforms.validators import URL

    field = StringField(validators=[URL()])
    assert accepts(field, "http://example.com/page")
    assert not accepts(field, "http://example.com\n/page")
