import random

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st
from kit.repositories import commit

from pytest_eyeful import datasets
from pytest_eyeful.review.recorded import read_reviews
from pytest_eyeful.store.tables import decode
from pytest_eyeful.subjects.dataset import Sources

TEXTS = {
    "gbk": "购物车为空时会除以零",
    "shift_jis": "カートが空のときゼロで割ってしまう",
    "cp1251": "Деление на ноль при пустой корзине",
    "cp1252": "Division par zéro – le panier coûte 0 €",
    "cp1250": "Błędne dzielenie gdy żadna wartość się nie mieści",
    "cp1253": "Διαίρεση με το μηδέν όταν η λίστα είναι κενή",
    "cp1254": "Boş sepet sıfıra bölüşü çalıştırır",  # noqa: RUF001
    "cp949": "목록이 비어 있으면 영으로 나눕니다",
    "big5": "購物車為空時會除以零",
    "utf-16": "购物车 корзина €",
    "utf-8-sig": "购物车 корзина €",
}
FINDINGS = {
    "csv": "subject,message\r\ns1,{text}\r\n",
    "jsonl": '{{"subject": "s1", "message": "{text}"}}\n',
}


@pytest.mark.parametrize(("encoding", "text"), TEXTS.items(), ids=TEXTS)
def test_subjects_and_findings_are_read(context, tmp_path, encoding, text):
    base, head = (commit(tmp_path / "shop", {"cart.py": f"a = {n}\n"}) for n in (1, 2))
    subjects = f"id,repo,base,head,description\r\ns1,shop,{base},{head},{text}\r\n"
    (tmp_path / "shop.csv").write_bytes(subjects.encode(encoding))
    [entry] = datasets.from_file("shop.csv").entries(Sources(None, (tmp_path,)))
    assert entry.build(context).defects[0].description == text
    for suffix, form in FINDINGS.items():
        (path := tmp_path / f"found.{suffix}").write_bytes(form.format(text=text).encode(encoding))
        assert read_reviews(path, "mine")["s1", 1][0].message == text


# Each of these is ASCII that a detector can take for the sign of another encoding or of an image.
LURES = (
    *("\x1b$B$3$s\x1b(B", "\x1b(J\\", "~{<:Ky~}", " +AGEAYgBj- ", "+/v8", "\x01\x02\x03", "\n"),
    *("<meta charset=windows-1251>", '<meta charset="utf-16le">', "# coding: cp037\n", "GIF89a"),
    '<?xml version="1.0" encoding="gb18030"?>',
)
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")


@seed(1)
@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(LURES) | st.text(CHARACTERS, max_size=8), max_size=5).map("".join),
    st.sampled_from([0, 1, 20_000]),
    st.text(CHARACTERS, max_size=2),
)
@example("a" * 300_000, 0, "é")
@example("", 0, "é")
@example("\x1b(J\\\x1b[m", 0, "é")
def test_valid_utf_8_is_never_misread(start, rows, end):
    text = start + "s1,It divides by zero\n" * rows + end
    assert decode(text.encode()) == text
    assert decode(text.encode("utf-8-sig")) == text
    assert decode(text.encode("utf-16")) == text


@pytest.mark.parametrize(("encoding", "text"), TEXTS.items(), ids=TEXTS)
def test_commits_hashes_do_not_sway_the_detector(encoding, text):
    chance = random.Random(1)
    for _ in range(40 if encoding == "cp1252" else 2):
        base, head = (chance.randbytes(20).hex() for _ in range(2))
        row = f"id,repo,base,head,description\r\ns1,shop,{base},{head},{text}\r\n"
        assert decode(row.encode(encoding)) == row
