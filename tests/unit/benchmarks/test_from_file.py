"""Subject files in the forms that users bring."""

import contextlib
import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit.repositories import write

from pytest_eyeful import Defect, EyefulError, datasets
from pytest_eyeful.benchmarks.from_file import read_subjects
from pytest_eyeful.model import Span
from pytest_eyeful.store import tables
from pytest_eyeful.subjects.commits import Commits
from pytest_eyeful.subjects.dataset import Sources

HEADER = "id,project,repo,base,head,title,path,line,end_line,description,category,severity"
ROWS = [
    'a,shop,../shop,v1,v2,Café,src/cart.py,40,44,"Wrong, twice",bug,high',
    "a,shop,../shop,v1,v2,Café,src/tax.py,7,,Rounds down,,",
    "b,shop,../shop,v2,v3,,,,,,,",
]
CSV = "\n".join([HEADER, *ROWS, ""])
FIRST = {"path": "src/cart.py", "line": 40, "end_line": 44, "description": "Wrong, twice"}
SECOND = {"path": "src/tax.py", "line": 7, "description": "Rounds down"}
SHOP = {"project": "shop", "repo": "../shop"}
DEFECTS = [FIRST | {"category": "bug", "severity": "high"}, SECOND]
SUBJECTS = [
    SHOP | {"id": "a", "base": "v1", "head": "v2", "title": "Café", "defects": DEFECTS},
    SHOP | {"id": "b", "base": "v2", "head": "v3", "defects": []},
]
JSON = json.dumps(SUBJECTS, indent=1, ensure_ascii=False)
LINES = "".join(json.dumps(subject) + "\n" for subject in SUBJECTS)


def load(folder, name, content):
    write(folder, {name: content})
    return [subject for _, subject in read_subjects(folder / name)]


def delimited(delimiter, **options):
    csv.writer(text := io.StringIO(), delimiter=delimiter, **options).writerows(
        csv.reader(CSV.splitlines())
    )
    return text.getvalue()


FORMS = {
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "excel.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "decomposed.csv": CSV.replace("é", "e\u0301", 1),
    "mac.csv": CSV.replace("\n", "\r"),
    "unicode.tsv": delimited("\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + delimited(";"),
    "quoted.CSV": delimited(",", quoting=csv.QUOTE_ALL),
    "headers.csv": CSV.replace(HEADER, HEADER.title().replace("_", " ").replace(",", ", ")),
    "title.csv": f"Our subjects,,,\n\n{CSV}",
    "gaps.csv": CSV.replace("\n", ",,\n,,,,\n\n"),
    "numbers.csv": CSV.replace("40,44", "40.0, 44 "),
    "range.csv": CSV.replace("40,44", "40-44,"),
    "paths.csv": CSV.replace("src/", ".\\src\\").replace("../", "..\\"),
    "sparse.csv": CSV.replace("a,shop,../shop,v1,v2,Café,src/tax", "a,,,,,,src/tax"),
    "joined.csv": CSV.replace("\nb,", f"\n{HEADER}\nb,"),
    "list.json": JSON,
    "bom.json": JSON.encode("utf-8-sig"),
    "powershell.json": JSON.encode("utf-16"),
    "wrapped.json": {"subjects": SUBJECTS},
    "text.json": JSON.replace(": 40", ': "40"').replace("src/", "./src/"),
    "camel.json": JSON.replace("end_line", "endLine").replace('"id"', '"ID"'),
    "names.json": JSON.replace('"line"', '"line_start"').replace('"path"', '"file"'),
    "names.csv": CSV.replace("line,end_line", "from line,to line"),
    "colon.csv": CSV.replace("cart.py,40,44", "cart.py:40-44,,"),
    "lines.jsonl": LINES,
    "gaps.jsonl": LINES.replace("\n", "\r\n\r\n"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_subjects(tmp_path, name):
    defects = (
        Defect("Wrong, twice", "src/cart.py", 40, 44, "bug", "high"),
        Defect("Rounds down", "src/tax.py", 7),
    )
    repo = str(tmp_path.parent / "shop")
    assert load(tmp_path, name, FORMS[name]) == [
        Commits("a", "shop", repo, "v1", "v2", defects, "Café"),
        Commits("b", "shop", repo, "v2", "v3", ()),
    ]


WRONG = {"path": "a.py", "line": 3, "description": "Never null"}
TWICE = {"description": "Off by one", "origin": "incident"}
FULL = SHOP | {"id": "a", "base": "v1", "head": "v2", "body": "Why", "false_alarms": [WRONG]}
OTHER_PLACES = [{"path": "b.py", "line": 4, "end_line": 6}, {"file": "c.py", "line": "7"}]
FULL_FORMS = {
    "objects.json": [FULL | {"defects": [TWICE | {"also_at": OTHER_PLACES}]}],
    "texts.json": [FULL | {"defects": [TWICE | {"also_at": ["b.py:4-6", "./c.py#L7"]}]}],
    "table.csv": "id,project,repo,base,head,Body,description,path,Also at,origin,False alarm\n"
    "a,shop,../shop,v1,v2,Why,Off by one,,b.py:4-6; c.py:7;,incident,FALSE\n"
    "a,,,,,,Never null,a.py:3,,,TRUE\n",
}


@pytest.mark.parametrize("name", FULL_FORMS)
def test_a_body_false_alarms_other_places_and_an_origin(tmp_path, name):
    [subject] = load(tmp_path, name, FULL_FORMS[name])
    places = (Span("b.py", 4, 6), Span("c.py", 7, 7))
    assert subject.defects == (Defect("Off by one", also_at=places, origin="incident"),)
    assert (subject.body, subject.false_alarms) == ("Why", (Defect("Never null", "a.py", 3),))


def entry_of(folder, subject):
    write(folder, {"s.json": [subject]})
    [entry] = datasets.from_file("s.json").entries(Sources(None, (folder,)))
    return entry


@pytest.mark.parametrize("repo", ["my shop", "file://{}/my%20shop", "file://localhost{}/my shop"])
def test_a_local_repository_is_among_the_answers_however_it_is_written(tmp_path, repo):
    subject = SUBJECTS[0] | {"repo": repo.format(tmp_path)}
    assert tmp_path / "my shop" in entry_of(tmp_path, subject).answers


def test_a_false_alarms_unread_field_is_named_too(tmp_path):
    subject = FULL | {"defects": [], "false_alarms": [WRONG | {"ticket": 7}]}
    assert "not read: `ticket`" in entry_of(tmp_path, subject).caveats[0]


FAULTS = {
    "lineless.json": ([FULL | {"defects": [TWICE | {"also_at": "b.py"}]}], "a path and a line"),
    "flagged.json": ([FULL | {"defects": [WRONG | {"false_alarm": True}]}], "Move it to"),
    "line.csv": (CSV.replace("40,", "forty,"), "line 2: 'forty' is not a line number"),
    "thousands.csv": (CSV.replace("40,44", '"1,000",'), "line 2: '1,000' is not a line number"),
    "column.csv": (CSV.replace("description", "text"), "line 1: the header lacks description"),
    "doubled.csv": (CSV.replace("severity", "line"), "`line` stands twice"),
    "misspelt.csv": (CSV.replace("path", "paths"), "Rename it to `path`"),
    "comma.csv": (CSV.replace('"', ""), "line 2: more cells than the header"),
    "quote.csv": (CSV.replace('twice"', "twice"), "line 2: .* Check its quotes"),
    "conflict.csv": (CSV.replace("v2,Café,src/tax", "v9,Café,src/tax"), "line 3: `head` differs"),
    "blank.csv": (CSV.replace("Rounds down", ""), "line 3: `description` is missing"),
    "copied.csv": (CSV + ROWS[0], "1 defect twice"),
    "empty.csv": (HEADER, "holds no rows"),
    "workbook.csv": (b"PK\x03\x04", "Save it as CSV"),
    "comma.json": (JSON.replace("[]", "[],"), r"line \d+, column \d+: this is not JSON"),
    "misspelt.json": (JSON.replace("defects", "defect"), "item 1: .* Rename it to `defects`"),
    "unlisted.json": (JSON.replace("defects", "bugs"), "`defects` is missing"),
    "key.json": (JSON.replace('"base"', '"head"'), "`head` stands twice"),
    "tests.json": ([SUBJECTS[0] | {"tests": {"one": "pytest"}}], "must hold {test}"),
    "row.json": (JSON.replace('"line": 7', '"row": 7'), "`row` is unknown. Rename it to `line`"),
    "side.json": (JSON.replace('"line": 7', '"line": 7, "side": "LEFT"'), "the old side"),
    "absolute.csv": (CSV.replace("src/", "/home/me/src/"), "from the repository's root"),
    "twice.jsonl": (LINES * 2, "line 3: the id 'a' is taken"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_the_file_the_place_and_the_mend(tmp_path, name):
    content, message = FAULTS[name]
    with pytest.raises(EyefulError, match=f"{name}.*{message}"):
        load(tmp_path, name, content)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(tables.LARGEST_FILE + 1)
    with pytest.raises(EyefulError, match="over 512 MB"):
        read_subjects(tmp_path / "huge.json")


@given(st.sampled_from(["plain.csv", "list.json", "lines.jsonl"]), st.data())
def test_a_damaged_file_gives_subjects_or_a_clear_error(tmp_path, name, data):
    whole = FORMS[name].encode()
    start = data.draw(st.integers(0, len(whole)))
    damaged = whole[:start] + data.draw(st.binary(max_size=4)) + whole[start + 3 :]
    with contextlib.suppress(EyefulError):
        assert all(subject.id and subject.base for subject in load(tmp_path, name, damaged))
