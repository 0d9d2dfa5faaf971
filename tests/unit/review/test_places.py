import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit.repositories import commit, git

from pytest_eyeful import Change, Defect, EyefulError, Finding, Review, Subject, judges
from pytest_eyeful.repo import git as product_git
from pytest_eyeful.review import places
from pytest_eyeful.review.formats.reader import Reader

SAID = "mean divides by zero when the list is empty"
DEFECT = Defect(SAID, "shop/cart.py", 2)
CODEX = {"absolute_file_path": "/checkout/shop/cart.py", "line_range": {"start": 1, "end": 2}}
PAD = "".join(f"RATE{n} = {n}\n" for n in range(80))
GOOD, BAD = "def mean(xs):\n    return xs and 1\n", "def mean(xs):\n    return 1\n"


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = tmp_path_factory.mktemp("places")
    same = ("setup.py", "shop/util.py", "tests/util.py", "b/setup.py", "shop/cafe\u0301.py")
    before = {"shop/cart.py": PAD + GOOD, "shop/old é.py": PAD.lower(), "gone.py": "x\ny\nz\n"}
    base = commit(repo, dict.fromkeys(same, "é = 1\nb = 2\n") | before)
    (repo / "link").symlink_to(repo / "setup.py")
    after = {"shop/cart.py": BAD, "shop/old é.py": None, "shop/new.py": f"#\n{PAD.lower()}"}
    head = commit(repo, after | {"gone.py": None})
    return Change("c", "", git(repo, "diff", "-M", base, head) + "\n", repo, base, head)


def no_checkout():
    raise EyefulError("Cannot fetch it.")


def resolved(change, item, defect=DEFECT, build=no_checkout, fields=None):
    document = item if {"diagnostics", "runs"} & set(item) else [{"message": SAID} | item]
    review = Review(Reader().read(json.dumps(document), "/checkout", fields))
    [finding] = places.resolve(review, change, "acme/shop", [defect], build).findings
    assert type(finding) is Finding
    return finding


def matches(finding, defect=DEFECT):
    return judges.Lexical().compare(finding, defect).match


CERTAIN = [
    "shop/cart.py",
    "b/shop/cart.py",
    "/shop/cart.py",
    "shop//./cart.py",
    "`shop/cart.py`",
    '"shop/cart.py"',
    "file:///checkout/shop/cart.py",
    "/home/runner/work/shop/shop/shop/cart.py",
    "D:\\a\\shop\\shop\\shop\\cart.py",
    "https://github.com/acme/shop/blob/a1b2c3d/shop/cart.py",
    "https://example.org/team/shop/-/blob/a1b2c3d/shop/cart.py",
    f"diff-{hashlib.sha256(b'shop/cart.py').hexdigest()}",
]
GUESSED = ["cart.py", "repo/shop/cart.py", "shop/shop/cart.py", "/builds/acme/shop/shop/cart.py"]


@pytest.mark.parametrize("path", ["/builds/team/shop/shop/cart.py", "/a/shop/shop/shop/cart.py"])
def test_a_repository_may_have_its_packages_name_and_not_the_projects(change, path):
    review = places.resolve(Review((Finding(SAID, path),)), change, "till", [DEFECT], no_checkout)
    assert review.findings[0].path == "shop/cart.py"


@pytest.mark.parametrize("path", CERTAIN + GUESSED)
def test_a_spelling_that_fits_one_file(change, path):
    assert resolved(change, {"path": path, "line": 2}) == Finding(SAID, "shop/cart.py", 2)


@pytest.mark.parametrize(
    ("item", "place"),
    [
        ({"path": "shop/cart.py:2"}, ("shop/cart.py", 2)),
        ({"path": "cart.py:2:7"}, ("shop/cart.py", 2)),
        ({"path": "cart.py#L1-L2"}, ("shop/cart.py", 1, 2)),
        ({"location": "cart.py (line 2)"}, ("shop/cart.py", 2)),
        ({"path": '"shop/caf\\303\\251.py"'}, ("shop/cafe\u0301.py",)),
        ({"path": "shop/old é.py", "line": 5}, ("shop/new.py", 5)),
        ({"path": "a/shop/old é.py", "line": 5, "side": "LEFT"}, ("shop/new.py", 6)),
        ({"path": "shop/new.py", "old_line": 70}, ("shop/new.py", 71)),
        ({"path": "shop/cart.py", "line": 82, "side": "LEFT"}, ("shop/cart.py", 2)),
        ({"path": "shop/cart.py", "line": 40, "side": "old"}, ("shop/cart.py", 1)),
        ({"path": "gone.py", "line": 3, "side": "LEFT"}, ("gone.py", 3)),
        ({"path": "shop/setup.py"}, ("setup.py",)),
        ({"file": "cart.py", "line_start": 1, "line_end": 2}, ("shop/cart.py", 1, 2)),
        ({"path": None, "filePath": "cart.py", "from_line": 2}, ("shop/cart.py", 2)),
        ({"path": "cart.py", "start_line": 1, "line": 2}, ("shop/cart.py", 1, 2)),
        ({"code_location": CODEX}, ("shop/cart.py", 1, 2)),
        ({"location": {"file": "cart.py", "line": 2}}, ("shop/cart.py", 2)),
        ({"path": "cart.py", "line": "N/A", "link": "x", "line_text": "y"}, ("shop/cart.py",)),
    ],
)
def test_lines_names_and_sides(change, item, place):
    assert resolved(change, item) == Finding(SAID, *place)


@pytest.mark.parametrize(
    ("item", "why"),
    [
        ({"path": "shop/mycart.py"}, "'shop/mycart.py' is no file"),
        ({"path": "util.py"}, "fits 2 files"),
        ({"path": "/ci/tests/shop/cart.py"}, "is no file"),
        ({"path": "/venv/site-packages/shop/cart.py"}, "is no file"),
        ({"path": "cart.py", "line": 82}, "has 2 lines, and no line 82"),
        ({"path": "cart.py", "line": 12.5}, "'12.5' is not a line number"),
        ({"path": "cart.py", "line": "30, 44"}, "not a line number"),
        ({"path": "cart.py", "line": [30, 44]}, "not a line number"),
        ({"path": "cart.py", "line": "unknown"}, "not a line number"),
        ({"path": "cart.py", "line": {"from": 70}}, "`line.from` is unknown"),
        ({"path": "cart.py", "line": 2, "side": "up"}, "no side"),
        ({"path": "cart.py", "row": 70}, "`row` is unknown"),
        ({"path": "cart.py", "location": "line 70"}, "`location` is unknown"),
        ({"source_file": "other.py", "line": 2}, "`source_file` is unknown"),
        ({"locations": [{"file": "other.py"}]}, "`locations` is unknown"),
        ({"path": ["a.py", "b.py"], "line": 2}, "not text"),
    ],
)
def test_an_unresolved_place_says_why_and_earns_nothing(change, item, why):
    finding = resolved(change, item)
    assert why in finding.unresolved
    assert not matches(finding)


def test_a_mapping_that_misses_the_place_earns_nothing(change):
    finding = resolved(change, {"at": "other.py"}, fields={"path": "ta"})
    assert "'path': 'ta'" in finding.unresolved
    assert not matches(finding)
    assert resolved(change, {"file": "setup.py"}, fields={"path": "flie"}).path == "setup.py"


def test_a_real_folder_named_b_is_no_prefix(change):
    defect = Defect(SAID, "setup.py")
    assert not matches(resolved(change, {"path": "b/setup.py"}, defect), defect)


@pytest.mark.parametrize("path", [*CERTAIN, "shop/cart.py:2", "other.py"])
def test_most_replayed_findings_need_no_checkout(path):
    finding = resolved(Change(""), {"path": path}, build=pytest.fail)
    assert (matches(finding), finding.unresolved) == (path != "other.py", None)


@pytest.mark.parametrize(
    "item", [*({"path": p} for p in GUESSED), {"path": "shop/cart.py", "old_line": 82}]
)
def test_a_doubtful_replayed_place_is_decided_by_the_real_files(change, item):
    assert matches(resolved(Change(""), item, build=lambda: Subject("s", "p", change)))
    finding = resolved(Change(""), item)
    assert "needs a checkout. Cannot fetch it" in finding.unresolved
    assert not matches(finding)


def test_a_replayed_finding_in_a_file_of_the_same_name_earns_nothing(change):
    defect, subject = Defect(SAID, "shop/util.py"), Subject("s", "p", change)
    for path in ("util.py", "/ci/tests/util.py"):
        assert not matches(resolved(Change(""), {"path": path}, defect, lambda: subject), defect)


def test_an_exact_path_starts_no_program(change, monkeypatch):
    monkeypatch.setattr(product_git, "run", pytest.fail)
    fresh = Change("c", "", change.diff + "\n", change.checkout)
    for path in ("setup.py", "gone.py", "shop/old é.py"):
        assert not resolved(fresh, {"path": path, "line": 1}).unresolved


@pytest.mark.parametrize(
    ("start", "end", "text", "after"),
    [
        ({"line": 2}, {"line": 2}, "c = 3", "é = 1\nc = 3\n"),
        ({"line": 1}, None, "", "b = 2\n"),
        ({"line": 1, "column": 6}, {"line": 1, "column": 7}, "9", "é = 9\nb = 2\n"),
        ({"line": 2, "column": 1}, {"line": 3, "column": 1}, "", "é = 1\n"),
        ({"line": 9}, {"line": 9}, "x", None),
    ],
)
def test_a_suggestion_becomes_a_fix(change, tmp_path, start, end, text, after):
    suggestions = [{"range": {"start": start, "end": end}, "text": text}]
    diagnostic = {"message": "m", "location": {"path": "setup.py"}, "suggestions": suggestions}
    fix = resolved(change, {"diagnostics": [diagnostic]}).fix
    assert (fix is None) == (after is None)
    if fix:
        commit(tmp_path, {"setup.py": "é = 1\nb = 2\n"})
        product_git.apply(tmp_path, fix)
        assert (tmp_path / "setup.py").read_text() == after


@given(st.text() | st.text('ab/.:\\"%01#L\0'), st.none() | st.integers() | st.text(max_size=3))
def test_any_place_is_a_file_or_is_reported(change, path, line):
    finding = resolved(change, {"path": path, "line": line, "side": "LEFT"})
    assert finding.unresolved or not finding.path or (change.checkout / finding.path).exists()


def sarif_fix(*replacements, uri="setup.py"):
    edits = [{"deletedRegion": at, "insertedContent": {"text": text}} for at, text in replacements]
    return {"artifactChanges": [{"artifactLocation": {"uri": uri}, "replacements": edits}]}


B = {"startLine": 2, "startColumn": 1, "endColumn": 2}


@pytest.mark.parametrize(
    ("fixes", "after"),
    [
        ([sarif_fix(({"startLine": 2}, "c = 3"))], "é = 1\nc = 3\n"),
        ([sarif_fix((B, "c"), ({"startLine": 2, "startColumn": 5}, "3"))], "é = 1\nc = 3\n"),
        ([sarif_fix(({"startLine": 1, "endLine": 2, "endColumn": 1}, ""))], "b = 2\n"),
        ([sarif_fix((B, "c")), sarif_fix(({"startLine": 1}, "d"))], "é = 1\nc = 2\n"),
        ([{"artifactChanges": 3}, sarif_fix((B, "c"))], "é = 1\nc = 2\n"),
        ([sarif_fix(({"startLine": 1, "startColumn": 5, "endColumn": 6}, "9"))], "é = 9\nb = 2\n"),
        ([sarif_fix((B, "c"), uri="b/setup.py")], None),
        ([sarif_fix((B, "c"), ({}, "d"))], None),
    ],
)
def test_a_sarif_fix_becomes_a_fix(change, tmp_path, fixes, after):
    place = {"physicalLocation": {"artifactLocation": {"uri": "setup.py"}}}
    result = {"message": {"text": "m"}, "locations": [place], "fixes": fixes}
    fix = resolved(change, {"version": "2.1.0", "runs": [{"results": [result]}]}).fix
    assert (fix is None) == (after is None)
    if fix:
        commit(tmp_path, {"setup.py": "é = 1\nb = 2\n"})
        product_git.apply(tmp_path, fix)
        assert (tmp_path / "setup.py").read_text() == after


def test_a_misspelt_line_in_fields_earns_nothing(change):
    item = {"path": "shop/cart.py", "at": 2}
    assert matches(resolved(change, item, fields={"line": "at"}))
    assert not matches(resolved(change, item, fields={"line": "ta"}))
