"""`mine --introduced --no-tests`, with a person and with a scripted model for a reader."""

import json
import re

import pytest
from kit.projects import cli
from kit.repositories import commit, git
from kit.servers import completion

pytestmark = pytest.mark.slow

OLD = "".join(f"int old{n}(int x) {{ return x + {n}; }}\n" for n in range(30))
WRONG = "int mean(int[] all) {\n  return sum(all) / all.length;\n}\n"
RIGHT = WRONG.replace("all.length", "max(all.length, 1)")
ACCEPTED = {
    "verdict": "accept",
    "description": "mean divides by zero for an empty array.",
    "place": "cart/Cart.java:32",
    "category": "boundary",
    "severity": "medium",
}


class Team:
    def __init__(self, folder):
        self.folder, self.repo, self.day = folder, folder / "shop", 0
        self.out = folder / "evals/shop.jsonl"
        self.step("Start", {"cart/Cart.java": OLD, "tax/tax.go": "package tax\n"})

    def step(self, message, files):
        self.day += 1
        date = f"2026-01-{self.day:02}T12:00:00Z"
        return commit(self.repo, files, message, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)

    def cart(self, message, code):
        return self.step(message, {"cart/Cart.java": OLD + code})

    def mine(self, *options, repo="shop"):
        return cli("mine", repo, "--introduced", "--no-tests", *options, cwd=self.folder)

    @property
    def files(self):
        return sorted((self.folder / "evals/shop.candidates").glob("0*"))

    @property
    def pairs(self):
        return [tuple(re.findall(r"(?m)^(?:change|fix): (\w+)", f.read_text())) for f in self.files]

    @property
    def rows(self):
        lines = self.out.read_text().splitlines() if self.out.exists() else ()
        return {row["head"]: row for row in map(json.loads, lines)}

    def answer(self, number=0, **fields):
        text = self.files[number].read_text()
        for name, value in fields.items():
            text = re.sub(rf"(?m)^{name}:.*", f"{name}: {value}", text, count=1)
        self.files[number].write_text(text)


@pytest.fixture
def team(project):
    return Team(project.path)


@pytest.fixture
def bug(team):
    change = team.cart("Add means (#7)", WRONG)
    return change, team.cart("Fix the crash on an empty cart", RIGHT)


def test_only_an_accepted_candidate_becomes_a_subject_which_is_reported_apart(project, team, bug):
    change, fix = bug
    clean = team.step("Add rates", {"tax/tax.go": "package tax\nvar rate = 2\n"})
    done = team.mine()
    assert (done.returncode, team.pairs, team.rows) == (0, [bug], {})
    assert "+>   32   return sum(all) / all.length;" in team.files[0].read_text()

    team.answer(**ACCEPTED)
    assert team.mine().returncode == 0
    assert list(team.rows) == [change, clean]
    assert team.rows[change]["defects"] == [
        {
            "description": ACCEPTED["description"],
            "path": "cart/Cart.java",
            "line": 32,
            "end_line": 32,
            "category": "boundary",
            "severity": "medium",
            "origin": "confirmed by reading",
            "fixed_by": fix,
        }
    ]
    assert (team.rows[clean]["defects"], team.rows[clean]["unchecked"]) == ([], True)

    tested = team.rows[change] | {"id": "tested"}
    tested["defects"] = [tested["defects"][0] | {"origin": "confirmed by a test"}]
    team.out.write_text(f"{team.out.read_text()}{json.dumps(tested)}\n")
    project.set_up(dataset="datasets.from_file('evals/shop.jsonl')")
    project.write({"review.py": "print([])"})
    project.run("test_evals.py")
    reported = json.dumps(project.result)
    assert "confirmed by reading" in reported
    assert "confirmed by a test" in reported


def test_a_reviewer_that_is_granted_the_candidates_cannot_read_one(team, bug, project):
    team.mine()
    form = team.files[0]
    reviewer, granted = f"open({str(form)!r})", f", read=[{str(form.parent)!r}]"
    project.set_up(reviewer, subjects=1, options=granted).run("test_evals.py", status=1)
    assert project.records[0]["status"] == "excluded"


def test_no_edit_is_lost_and_a_changed_verdict_is_followed(team, bug):
    team.mine()
    team.answer(**ACCEPTED)
    team.mine()
    team.answer(severity="high")
    saved = team.files[0].read_text()
    team.mine()
    assert [each["severity"] for each in team.rows[bug[0]]["defects"]] == ["high"]
    assert team.files[0].read_text() == saved
    team.answer(verdict="reject")
    team.mine()
    assert team.rows == {}

    team.answer(verdict="accept")
    team.mine()
    team.out.write_text(edited := team.out.read_text().replace("divides by zero", "throws"))
    assert (team.mine().returncode, team.out.read_text()) == (0, edited)
    team.answer(severity="low")
    done = team.mine()
    assert (done.returncode, team.out.read_text()) == (1, edited)
    assert "was edited in evals/shop.jsonl too" in done.stderr
    team.out.write_text("")
    team.answer(severity="high")
    assert (team.mine().returncode, team.rows) == (0, {})


def test_a_wrong_form_is_named_and_makes_no_subject(team, bug):
    team.mine()
    for wrong, said in [
        ({"verdict": "maybe"}, "`verdict` must be one of"),
        ({"description": ""}, "`description` is missing"),
        ({"place": "cart/Cart.java"}, "write `place` like"),
        ({"place": "Cart.java:32"}, "there is no file 'Cart.java'"),
        ({"place": "cart/Cart.java:34"}, "has 33 lines"),
        ({"place": "cart/Cart.java:2"}, "within 10 lines of the change's edits"),
        ({"category": "bug"}, "`category` must be one of"),
        ({"change": "abc123"}, "`change` must be a commit"),
        ({"change": bug[1]}, "later than `change`"),
    ]:
        team.answer(**ACCEPTED | {"change": bug[0]} | wrong)
        done = team.mine()
        assert (done.returncode, team.rows) == (1, {})
        assert f"{team.files[0].name}: " in done.stderr
        assert said in done.stderr


@pytest.mark.parametrize(("field", "typo"), [("severity", "severty"), ("place", "plase")])
def test_a_mistyped_field_is_named(team, bug, field, typo):
    team.mine()
    team.answer(**ACCEPTED)
    team.files[0].write_text(team.files[0].read_text().replace(f"{field}:", f"{typo}:"))
    assert f"`{typo}` is no field. Write `{field}`" in team.mine().stderr


def test_a_later_date_leaves_what_was_accepted(team, bug):
    team.mine()
    team.answer(**ACCEPTED)
    team.mine()
    rows = team.rows
    for since in ("2026-01-03", "2027-01-01"):
        done = team.mine(f"--since={since}")
        assert (done.returncode, team.rows) == (0, rows), done.stderr
        assert "1 before --since" in done.stdout


def test_a_revert_is_not_said_to_come_with_a_test(team):
    team.step("Add means", {"cart/Cart.java": OLD + WRONG, "test/CartTest.java": "mean();\n"})
    git(team.repo, "revert", "--no-edit", "HEAD")
    team.mine()
    assert "comes with a test" not in team.files[0].read_text()


def test_a_form_is_read_as_people_type_and_save_it(team, bug):
    team.mine()
    typed = {"verdict": "Accepted", "description": "It\n  crashes.", "category": "Input-type"}
    team.answer(**ACCEPTED | typed | {"place": "`./cart/Cart.java:31-32`, cart/Cart.java:1"})
    team.files[0].write_text(team.files[0].read_text(), "utf-16", newline="\r\n")
    assert team.mine().returncode == 0
    [defect] = team.rows[bug[0]]["defects"]
    assert (defect["description"], defect["category"]) == ("It crashes.", "input type")
    assert (defect["path"], defect["line"], defect["end_line"]) == ("cart/Cart.java", 31, 32)
    assert defect["also_at"] == [{"path": "cart/Cart.java", "line": 1, "end_line": 1}]


def test_blame_looks_past_a_move_and_a_formatter_in_a_bare_repository(team):
    change = team.cart("Add means", WRONG)
    team.step("Split the cart", {"cart/Cart.java": OLD, "cart/Mean.java": WRONG})
    wrapped = WRONG.replace(" / ", "\n      / ")
    team.step("Tidy up", {"cart/Mean.java": wrapped})
    fix = team.step("Fix a crash", {"cart/Mean.java": wrapped.replace("all.length", "size(all)")})
    git(team.folder, "clone", "-q", "--bare", "shop", "shop.git")
    team.mine(repo="shop.git")
    assert team.pairs == [(change, fix)]


def test_fixes_are_grouped_by_pull_request_and_a_hard_one_is_optional(team):
    git(team.repo, "switch", "-qc", "means")
    team.cart("wip", WRONG.replace("sum", "sun"))
    team.cart("Fix a name", WRONG)
    git(team.repo, "switch", "-q", "main")
    git(team.repo, "merge", "--no-ff", "means", "-m", "Merge pull request #7 from a/b\n\nAdd means")
    merge = git(team.repo, "rev-parse", "HEAD")
    fixes = team.cart("Fix a crash", RIGHT), team.cart("Fix overflow", f"long{RIGHT[3:]}")
    team.mine()
    assert sorted(team.pairs) == sorted((merge, fix) for fix in fixes)
    team.answer(1, **ACCEPTED | {"verdict": "hard", "description": "It overflows."})
    team.mine()
    assert team.rows == {}
    team.answer(0, **ACCEPTED)
    team.mine()
    assert team.rows[merge]["title"] == "Add means"
    assert [each.get("optional") for each in team.rows[merge]["defects"]] == [None, True]


@pytest.mark.parametrize(
    "message", ["Guard again\n\nA regression in #8.", "Revert\n\nThis reverts commit {}."]
)
def test_a_named_cause_comes_first_although_blame_cannot_see_it(team, bug, message):
    guarded = OLD.replace("int old9", "check(limit);\nint old9")
    team.step("Add a guard", {"cart/Cart.java": guarded + RIGHT})
    change = team.cart("Simplify (#8)", RIGHT)
    fix = team.step(message.format(change), {"cart/Cart.java": guarded + RIGHT})
    team.mine()
    assert team.pairs[0] == (change, fix)
    assert "The fix names the change.\nThe fix puts back a line" in team.files[0].read_text()


def test_a_path_and_a_date_bound_the_candidates(team, bug):
    change = team.step("Add rates", {"tax/tax.go": "package tax\nvar rate = 2\n"})
    fix = team.step("Fix the rate", {"tax/tax.go": "package tax\nvar rate = 3\n"})
    assert "no commit holds taxes" in team.mine("--path=taxes").stderr
    assert (team.mine("--since=2027-01-01").returncode, team.pairs) == (1, [])
    team.mine("--since=2026-01-03")
    team.mine("--path=./tax/")
    assert team.pairs == [(change, fix)]
    team.mine("--path=tax", "--path=cart")
    assert team.pairs == [(change, fix), bug]


def test_an_old_history_that_was_merged_in_lately_is_before_the_date(team, bug):
    git(team.repo, "switch", "-q", "--orphan", "other")
    team.day = 20
    team.step("Start again", {"README": ""})
    git(team.repo, "merge", "--allow-unrelated-histories", "main", "-m", "Merge all our history")
    team.mine("--since=2026-01-10")
    assert team.pairs == []
    team.mine()
    assert team.pairs == [bug]


def asked(request):
    return json.loads(request.body["messages"][1]["content"])


def test_a_model_looks_at_both_sides_and_fills_in_the_form(team, bug, model):
    looks = [{"search": "int mean"}, {"search": "parent:int mean"}]
    said = {"reason": "So.", "brought_in": True, "visible": True, "look": looks}
    model.answer = lambda request: completion(ACCEPTED | said)
    git(team.folder, "clone", "-q", "--bare", "shop", "shop.git")
    assert team.mine(repo="shop.git").returncode == 0
    first, second = map(asked, model.requests)
    assert "max(all.length, 1)" in first["evidence"]
    assert "+int mean" in first["change"]
    assert "\n32   return sum(all)" in first["seen"]["cart/Cart.java from line 1"]
    assert second["seen"]["search for int mean"] == "cart/Cart.java:31:int mean(int[] all) {\n"
    assert second["seen"]["search for int mean, in the parent"] == "Nothing was found."
    assert team.rows[bug[0]]["defects"][0]["description"] == ACCEPTED["description"]
    assert "note: Read by scripted. So.\n" in team.files[0].read_text()
    assert "# The fix: Fix the crash" in team.files[0].read_text()

    team.answer(verdict="reject")
    team.mine(repo="shop.git")
    assert (team.rows, len(model.requests)) == ({}, 2)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ({"brought_in": False}, "reject"),
        ({"visible": False}, "hard"),
        ({"place": "cart/Cart.java:99"}, "unsure"),
        ({"brought_in": "perhaps"}, "unsure"),
    ],
)
def test_what_a_model_does_not_confirm_makes_no_subject(team, bug, model, answer, verdict):
    said = ACCEPTED | {"reason": "So.", "brought_in": True, "visible": True} | answer
    model.answer = lambda request: completion(said)
    assert (team.mine().returncode, team.rows) == (0, {})
    assert team.files[0].read_text().startswith(f"verdict: {verdict}\n")


def test_a_model_stops_at_the_limit_and_leaves_a_begun_form_alone(team, bug, model):
    team.step("Add rates", {"tax/tax.go": "package tax\nvar rate = 2\n"})
    team.step("Fix the rate", {"tax/tax.go": "package tax\nvar rate = 3\n"})
    model.answer = lambda request: completion({"reason": "So.", "brought_in": False})
    team.mine("--limit=0")
    assert model.requests == []
    team.answer(note="I am reading this.")
    team.mine("--limit=1")
    assert [file.read_text().split("\n")[0] for file in team.files] == [
        "verdict:",
        "verdict: reject",
    ]
