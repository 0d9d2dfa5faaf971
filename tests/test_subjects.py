"""Subject files in the forms that users bring, and changes of every kind."""

import contextlib
import csv
import hashlib
import io
import json
import os
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import commit, git, write

from pytest_eyeful import Defect, EyefulError, datasets, reviewers
from pytest_eyeful.datasets import functions
from pytest_eyeful.datasets.commits import Commits, build
from pytest_eyeful.datasets.dataset import Sources
from pytest_eyeful.datasets.files import read_subjects
from pytest_eyeful.model import Trial
from pytest_eyeful.reviewers.formats import Reader
from pytest_eyeful.store import tables
from pytest_eyeful.text import line_range
from pytest_eyeful.workbench.downloads import Downloads, unpack
from pytest_eyeful.workbench.patches import effect_of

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


FAULTS = {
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


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r")),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv_cell(tmp_path, text, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([["id", "text"], [1, text]])
    write(tmp_path, {"any.csv": file.getvalue()})
    [row] = tables.read_rows(tmp_path / "any.csv", ["id", "text"])
    assert (row.text("text") or "") == text.strip()


@given(st.integers(1, 10**6), st.integers(1, 10**6))
def test_line_ranges_come_out_in_order(a, b):
    assert line_range(a, str(b)) == line_range(f"L{a}-L{b}") == (min(a, b), max(a, b))


def test_awkward_changes_are_built_and_each_hunk_can_be_undone(bench, tmp_path):
    repo = tmp_path / "awkward repo"
    long = "".join(f"line {n}\n" for n in range(30))
    edited = {"my café.py": "a\n", "crlf.py": "a\r\nb\r\n", "no end.txt": "a", 'q"uote.py': "a\n"}
    edited |= {"dashes.sql": "-- a\nb\n", "form\x0cfeed.txt": "a\x0cb\n"}
    base = commit(repo, {**edited, "old.py": long, "gone.py": "x\n", "image.png": b"\0\1"})
    (repo / "link").symlink_to("/etc/hostname")
    write(repo, {name: text.replace("a", "z") for name, text in edited.items()})
    write(repo, {"old.py": None, "new.py": long + "more\n", "gone.py": None, "image.png": b"\0\2"})
    write(repo, {"added.py": "y\n", ".gitattributes": "*.py export-ignore\n"})
    git(repo, "add", "-A")
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{base},vendor")
    git(repo, "commit", "-m", "awkward")
    before = git(repo, "status", "--porcelain")

    defects = (Defect("x", "my café.py"), Defect("y", "gone.py"))
    change = build(Commits("a", "a", str(repo), base, "main", defects), bench).change
    assert git(change.checkout, "rev-parse", "HEAD^{tree}") == git(repo, "rev-parse", "HEAD^{tree}")
    assert (change.checkout / "crlf.py").read_bytes() == b"z\r\nb\r\n"
    assert (change.checkout / "link").is_symlink()
    assert "rename to new.py" in change.diff
    assert git(repo, "status", "--porcelain") == before

    trial = Trial("a", "judge", "a", "a", 1, "a", 1, 1)
    assert not reviewers.ruff().review(change, trial, bench, Reader()).failure
    review = reviewers.every_hunk().review(change, trial, bench, Reader())
    assert not review.failure, review.stderr
    fixes = {finding.path: finding.fix for finding in review.findings}
    for path in (*edited, "new.py", "gone.py", "added.py"):
        effect = effect_of(bench, change, fixes[path])
        assert (effect.problem, effect.paths) == (None, (path,))


def test_a_url_gives_the_same_change_as_a_path(bench, shop):
    base, head = git(shop, "rev-parse", "main~2", "main~1").split()
    ways = [
        (str(shop), base),
        (shop.as_uri(), base),
        (shop.as_uri(), base[:8]),
        (shop.as_uri(), "main~2"),
    ]
    subjects = [Commits(f"s{n}", "shop", repo, rev, head, ()) for n, (repo, rev) in enumerate(ways)]
    assert len({build(subject, bench).change.id for subject in subjects}) == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"base": "1.23E+45"}, "has no commit '1.23E"),
        ({"base": "--help"}, "has no commit '--help'"),
        ({"repo": "/absent"}, "no git repository"),
        ({"head": "main~1"}, "there is no change"),
        ({"defects": (Defect("x", "m00.py"),)}, "neither base nor head holds"),
    ],
)
def test_a_subject_that_cannot_be_built_says_why(bench, shop, fields, message):
    usual = {"id": "a", "project": "a", "repo": str(shop), "base": "main~1", "head": "main"}
    with pytest.raises(EyefulError, match=message):
        build(Commits(**usual | {"defects": ()} | fields), bench)


def test_downloads_are_checked_and_made_once(bench, server):
    data = b"the real file"
    sha256 = hashlib.sha256(data).hexdigest()
    host = server(lambda request: (200, data[:4], {"content-length": len(data)}))

    def fetch():
        return Downloads(bench.cache, print).file("a.bin", lambda: host.url, sha256)

    with pytest.raises(EyefulError, match="cut off"):
        fetch()
    host.answer = lambda request: b"another file"
    with pytest.raises(EyefulError, match="wrong SHA-256"):
        fetch()
    host.answer = lambda request: data
    assert fetch() == fetch()
    assert len(host.requests) == 3
    fetch().write_bytes(b"rotten")
    assert fetch().read_bytes() == data


@pytest.mark.parametrize("name", ["top/../../escaped", "{outside}/escaped", "top/link/escaped"])
def test_an_archive_cannot_write_outside(tmp_path, name):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        link = tarfile.TarInfo("top/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo(name.format(outside=tmp_path)))
    with contextlib.suppress(EyefulError):
        unpack(tmp_path / "a.tar", tmp_path / "in/side")
    assert not (tmp_path / "escaped").exists()


def test_functions_are_moved_whole_and_removed_without_a_trace():
    source = "class A:\r\n    @overload\r\n    def f(): ...\r\n\r\n    @new\r\n    def f(): 2\r\n"
    older = "class A:\n    def f():\n        1\n"
    assert functions.transplant(source, older, "A.f").endswith(
        "...\r\n\r\n    def f():\n        1\n"
    )
    assert functions.remove("def a(): 1\n\n\ndef b(): 2\n", "b") == "def a(): 1\n"
    assert functions.remove(older, "A.f") == "class A:\n    pass\n"


def test_real_regressions_hide_their_tests_and_changelogs(real_bench, snapshot):
    entries = datasets.regressions().entries(Sources(None, ()))
    assert len(entries) == 36
    for name in ("toolz-interpose", "humanize-natural-list", "sqlparse-clean"):
        subject = next(entry for entry in entries if entry.id == name).build(real_bench)
        change = subject.change
        files = git(change.checkout, "ls-files").split("\n")
        assert not {"CHANGELOG", "PKG-INFO"} & set(map(os.path.basename, files))
        for test in subject.hidden.fail_to_pass:
            path, function = test.partition("[")[0].split("::")
            assert f"def {function}(" not in (change.checkout / path).read_text()
            assert f"+def {function}(" in subject.hidden.patch
        assert (change.head, subject.defects, len(subject.hidden.pass_to_pass)) == snapshot(
            name=name
        )
