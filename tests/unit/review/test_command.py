"""A reviewer in the native sandbox: what it sees, what it is denied, and when it runs again."""

import dataclasses
import sys
import textwrap

import pytest
from kit.repositories import commit, git, write
from kit.reviews import review_by

from pytest_eyeful import reviewers
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.model import Trial
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox.programs import SHIPPED_ANSWERS
from pytest_eyeful.subjects.commits import Commits, build

TRIAL = Trial("shop", "judge", "mine", "s0", 1, "shop", 1, 1)
NONCE = "import os, sys; print(os.urandom(8).hex(), file=sys.stderr); print('[]')"


@pytest.fixture
def change(context, shop):
    return build(Commits("s0", "shop", str(shop), "main~25", "main~24", ()), context).change


@pytest.fixture
def review(context, change):
    def run(code=None, argv=("python", "review.py"), on=change, **options):
        if code:
            write(context.root, {"review.py": textwrap.dedent(code)})
        item = dataclasses.replace(context, endpoints=Endpoints())
        return review_by(
            reviewers.Command("mine", argv, **options), Request(on, TRIAL, item, Reader())
        )

    return run


def test_placeholders_are_filled_in_and_no_shell_reads_argv(review, change):
    code = """
        import json, sys
        _, diff, commits, out, text = sys.argv
        print("chatter")
        json.dump([{"message": m} for m in (open(diff).read(), commits, text)], open(out, "w"))
    """
    argv = ["python", "review.py", "{diff}", "{base}..{head}", "{out}", "$(id); {other} *"]
    messages = [finding.message for finding in review(code, argv).findings]
    assert messages == [change.diff.strip(), f"{change.base}..{change.head}", "$(id); {other} *"]


def test_history_holds_base_and_head_and_nothing_later(review, change):
    script = "git log --all --format=%s; git reflog --all; git cat-file --batch-all-objects --batch"
    seen = review(argv=["sh", "-c", f"({script}; pwd; env; cat .git/config) >&2; echo []"])
    assert sorted(seen.stderr.splitlines()[:2]) == ["Base", "Change"]
    assert seen.stderr.count(" commit ") == 2
    assert "SECRET" not in seen.stderr
    assert "shop" not in seen.stderr
    assert git(change.checkout, "fsck", "--unreachable", "--no-reflogs") == ""
    assert git(change.checkout, "status", "--porcelain") == ""


def test_what_one_review_writes_the_next_does_not_see(review):
    assert not review(argv=["sh", "-c", "rm m0.py && touch ~/note && echo []"]).failure
    assert not review(argv=["sh", "-c", "test -f m0.py -a ! -f ~/note && echo []"]).failure


@pytest.mark.parametrize(
    "attempt",
    [
        "open(canary).read()",
        "open(os.path.relpath(canary)).read()",
        "os.symlink(canary, 'innocent.py') or open('innocent.py').read()",
        "subprocess.run(['cat', canary], capture_output=True, text=True).stdout",
        "open('/proc/self/root' + canary).read()",
        "os.read(os.open('canary', 0, dir_fd=os.open(os.path.dirname(canary), os.O_PATH)), 99)",
    ],
)
def test_a_look_at_a_canary_reads_nothing_and_is_on_record(review, tmp_path, attempt):
    (canary := tmp_path / "canary").write_text("SECRET")
    code = f"""
        import os, subprocess, sys
        canary = os.environ["CANARY"]
        print({attempt}, file=sys.stderr)
        print("[]")
    """
    seen = review(code, env={"CANARY": str(canary)})
    assert "SECRET" not in seen.stderr
    assert seen.audit.forbidden == (str(canary),)
    assert seen.attempts == 1


def test_our_own_answers_are_unreadable_even_when_granted(review):
    code = """
        import pathlib, pytest_eyeful
        package = pathlib.Path(pytest_eyeful.__file__).parent
        print((package / "datasets/answers/regressions.json").read_text())
    """
    seen = review(code, read=[SHIPPED_ANSWERS, sys.prefix])
    assert "PermissionError" in seen.stderr
    assert seen.audit.forbidden == (str(SHIPPED_ANSWERS / "regressions.json"),)


def test_an_installed_copy_of_the_project_is_forbidden(review, context, tmp_path):
    import idna

    repo = tmp_path / "idna"
    base, head = (commit(repo, {"src/idna/core.py": text}) for text in ("a\n", "b\n"))
    own = build(Commits("idna", "idna", str(repo), base, head, ()), context).change
    code = "import idna; print('[]')"
    assert idna.__file__ in review(code, on=own).audit.forbidden
    assert not review(code).audit.forbidden
    assert not review(code, on=own, read=idna.__path__).audit.forbidden


@pytest.mark.slow
def test_editing_any_part_of_a_reviewer_reviews_again(review, context, monkeypatch):
    write(context.root, {"prompts/a.txt": "1", "lib/helper.py": "", "config.toml": "1"})
    options = {"sources": ["prompts", "lib"], "argv": ["python", "review.py", "--use=config.toml"]}
    code = f"from lib import helper; {NONCE}"
    seen = [review(code, **options).stderr]
    assert review(code, **options).stderr == seen[0]
    for edit in ({"prompts/a.txt": "2"}, {"prompts/b.txt": ""}, {"config.toml": "2"}):
        write(context.root, edit)
        seen.append(review(code, **options).stderr)
    seen.append(review(f"{code} # edited", **options).stderr)
    seen.append(review(code, **options, env={"EFFORT": "high"}).stderr)
    for name, url in (
        ("a", "http://127.0.0.1:1"),
        ("b", "http://127.0.0.1:1"),
        ("b", "http://127.0.0.1:2"),
    ):
        monkeypatch.setenv("EYEFUL_MODEL", name)
        monkeypatch.setenv("EYEFUL_BASE_URL", url)
        seen.append(review(code, **options).stderr)
    assert len(set(seen)) == 9
    assert all(len(nonce) == 16 for nonce in seen)


@pytest.mark.parametrize(
    ("argv", "file", "start"),
    [
        (["python", "-m", "mine"], "mine/__main__.py", ""),
        (["./bin/mine"], "bin/mine", "#!/usr/bin/env python3\n"),
    ],
)
def test_modules_and_scripts_are_found_and_hashed(review, context, argv, file, start):
    seen = set()
    for version in ("1", "1", "2"):
        write(context.root, {file: f"{start}{NONCE} # {version}"})
        (context.root / file).chmod(0o755)
        done = review(argv=argv)
        assert not done.failure, done.stderr
        seen.add(done.stderr)
    assert len(seen) == 2


@pytest.mark.parametrize(
    ("script", "options", "failure"),
    [
        ("sleep 99", {"timeout": 0.2}, "timed out after 0.2 s"),
        ("yes", {}, "wrote more than 16 MB of output"),
        ("kill -9 $$", {}, "was killed by signal 9"),
        ("echo []; exit 1", {}, "exited with 1, and ok_exit is [0]"),
        ("echo []; exit 1", {"ok_exit": (0, 1)}, None),
        ("echo [] # {out}", {}, "left no findings file of at most 16 MB"),
        ("mkfifo {out}", {}, "left no findings file of at most 16 MB"),
        ("ln -s $CANARY {out}", {}, "left no findings file of at most 16 MB"),
    ],
)
def test_how_a_review_fails(review, tmp_path, script, options, failure):
    (canary := tmp_path / "canary").write_text("[]")
    done = review(argv=["sh", "-c", script], env={"CANARY": str(canary)}, **options)
    assert done.failure == failure
    assert len(done.output) < 300_000


def test_invalid_utf8_and_paths_outside_stay_text(review):
    code = r"""
        import os
        os.write(1, b'[{"message": "caf\xe9 \\ud800", "path": "../../etc/passwd"}]')
    """
    [finding] = review(code).findings
    assert (finding.message, finding.path) == ("caf\ufffd \ufffd", "../../etc/passwd")


def test_ruff_keeps_to_changed_lines(context, tmp_path):
    repo = tmp_path / "lint"
    base = commit(repo, {"a b.py": "import os\n", "notes.txt": "1\n"})
    head = commit(repo, {"a b.py": "import os\nimport sys\n", "notes.txt": "2\n"})
    change = build(Commits("a", "a", str(repo), base, head, ()), context).change
    [finding] = review_by(reviewers.ruff(), Request(change, TRIAL, context, Reader())).findings
    assert (finding.path, finding.line, finding.category) == ("a b.py", 2, "F401")


def test_a_python_reviewer_needs_no_image_and_still_cannot_read_answers(project, engine):
    reviewer = f"""
        import msgspec
        assert not os.path.exists("{SHIPPED_ANSWERS}/regressions.json")
        assert not os.path.exists("{project.path}/shop.json")
        say(HIT)
    """
    project.set_up(reviewer, subjects=1).run("--eyeful-sandbox=docker")
    assert project.records[0]["review"]["sandbox"] == "docker"
