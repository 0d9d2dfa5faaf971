import warnings

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from kit.repositories import commit

from pytest_eyeful import datasets
from pytest_eyeful.errors import GuessedEncoding
from pytest_eyeful.review.recorded import read_reviews
from pytest_eyeful.store.tables import decode
from pytest_eyeful.subjects.dataset import Sources

TEXTS = {
    "gbk": "购物车为空时会除以零",
    "shift_jis": "カートが空のときゼロで割ってしまう",
    "cp1251": "Деление на ноль при пустой корзине",
    "cp1252": "Division par zéro – le panier coûte 0 €",
    "utf-16": "购物车 корзина €",
    "utf-8-sig": "购物车 корзина €",
}
FINDINGS = {
    "csv": "subject,message\r\ns1,{text}\r\n",
    "jsonl": '{{"subject": "s1", "message": "{text}"}}\n',
}


def guesses(caught):
    return {str(each.message) for each in caught if each.category is GuessedEncoding}


@pytest.mark.parametrize(("encoding", "text"), TEXTS.items(), ids=TEXTS)
def test_subjects_and_findings_are_read_and_a_guess_is_told(
    context, tmp_path, recwarn, encoding, text
):
    base, head = (commit(tmp_path / "shop", {"cart.py": f"a = {n}\n"}) for n in (1, 2))
    subjects = f"id,repo,base,head,description\r\ns1,shop,{base},{head},{text}\r\n"
    (tmp_path / "shop.csv").write_bytes(subjects.encode(encoding))
    [entry] = datasets.from_file("shop.csv").entries(Sources(None, (tmp_path,)))
    assert entry.build(context).defects[0].description == text
    for suffix, form in FINDINGS.items():
        (path := tmp_path / f"found.{suffix}").write_bytes(form.format(text=text).encode(encoding))
        assert read_reviews(path, "mine")["s1", 1][0].message == text
    assert len(guesses(recwarn)) == (0 if encoding.startswith("utf") else 3)


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "cp1251", "cp1252"])
def test_one_foreign_row_in_a_long_file_is_never_a_silent_guess(encoding):
    data = b"s1,It divides by zero\n" * 2000 + f"s2,{TEXTS[encoding][:16]}\n".encode(encoding)
    with pytest.warns(GuessedEncoding, match=r"a\.csv .* read as \S+, .* as UTF-8") as caught:
        text = decode(data, "a.csv")
    assert text.strip()[-3:] in guesses(caught).pop()


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_damaged_utf_8_is_told_too(start):
    with pytest.warns(GuessedEncoding):
        decode(start + "корзина пуста ".encode() * 20 + b"\xd0", "a.csv")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")))
@example("\x1b$B$3$s\x1b(B ~{<:Ky~} +AGE-")
@example("a" * 300_000 + "é")
@example("\x01\x02\x03é")
@example("<meta charset=windows-1251> я")
@example("# coding: cp1252\né")
@example('<?xml version="1.0" encoding="gb18030"?> é')
def test_valid_utf_8_is_never_misread(text):
    with warnings.catch_warnings(action="error"):
        assert decode(text.encode(), "a.csv") == text
        assert decode(text.encode("utf-8-sig"), "a.csv") == text
