"""A cached review is used only while all that the reviewer read is unchanged."""

import dataclasses
import os
import shutil
import subprocess
import sys
import threading

import pytest
from kit.processes import eventually
from kit.repositories import write

from pytest_eyeful import EyefulError, reviewers
from pytest_eyeful.model import Change, Review, Trial
from pytest_eyeful.review import runner
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.sandbox.none import Unconfined

TRIAL = Trial("shop", "judge", "mine", "s0", 1, "shop", 1, 1)
SAY = 'echo "[{\\"message\\": \\"said $said\\"}]"'
both_sandboxes = pytest.mark.parametrize("sees_reads", [True, False])


@pytest.fixture
def sees_reads():
    return True


@pytest.fixture
def review(context, sees_reads):
    """Runs a shell script that sets `said`. Gives what it said, and where the review came from."""

    def run(script, root=context.root, argv=("sh", "review.sh"), **options):
        if script:
            write(root, {"review.sh": f'cd "$(dirname "$0")"\n{script}\n{SAY}'})
        sandbox = context.sandbox if sees_reads else Unconfined()
        request = Request(
            Change("c"), TRIAL, dataclasses.replace(context, root=root, sandbox=sandbox), Reader()
        )
        made, origin = runner.obtain(reviewers.Command("mine", argv, **options), request)
        assert not made.failure, made.stderr
        return made.findings[0].message.removeprefix("said").strip(), origin

    return run


@both_sandboxes
@pytest.mark.parametrize("grant", ["prompts", "../prompts", "../prompts/a.txt"])
def test_an_edited_prompt_reviews_again_and_the_old_one_is_kept(review, context, grant):
    prompt = f"{grant.removesuffix('/a.txt')}/a.txt"
    seen = []
    for text in ("good", "good", "poor", "good"):
        write(context.root, {prompt: text})
        seen.append(review(f"said=$(cat {prompt})", read=[grant]))
    assert seen == [("good", "made"), ("good", "cache"), ("poor", "made"), ("good", "cache")]


def test_a_file_that_was_not_read_does_not_matter(review, context):
    write(context.root, {"prompts/a.txt": "good", "prompts/b.txt": "1"})
    review("said=$(cat prompts/a.txt)", read=["prompts"])
    write(context.root, {"prompts/b.txt": "2", "prompts/c.txt": "", "notes.txt": ""})
    assert review(None, read=["prompts"]) == ("good", "cache")


@both_sandboxes
@pytest.mark.parametrize(
    "script",
    [
        "said=$(ls prompts | grep new)",
        "test -e prompts/new && said=new",
        "cat prompts/new 2>/dev/null && said=new",
    ],
)
def test_a_file_that_it_looked_for_in_vain_counts(review, context, script):
    write(context.root, {"prompts/a.txt": ""})
    assert review(script, read=["prompts"]) == ("", "made")
    write(context.root, {"prompts/new": ""})
    assert review(None, read=["prompts"]) == ("new", "made")


def test_a_granted_file_that_it_only_looked_up_counts(review, context):
    for text, said in (("", ""), ("1", "muted")):
        write(context.root, {"prompts/mute": text})
        assert review("test -s prompts/mute && said=muted", read=["prompts"]) == (said, "made")


@both_sandboxes
def test_a_link_that_leads_elsewhere_counts(review, context):
    write(context.root, {"prompts/1": "good", "prompts/2": "poor"})
    for target, said in (("1", "good"), ("2", "poor")):
        (context.root / "prompts/current").unlink(missing_ok=True)
        (context.root / "prompts/current").symlink_to(target)
        assert review("said=$(cat prompts/current)", read=["prompts"]) == (said, "made")


@both_sandboxes
def test_each_copy_of_a_project_goes_by_its_own_files(review, context, tmp_path):
    write(context.root, {"prompts/a.txt": "good"})
    review("said=$(cat prompts/a.txt)", read=["prompts"])
    copy = shutil.copytree(context.root, tmp_path / "copy", copy_function=shutil.copy)
    assert review(None, copy, read=["prompts"]) == ("good", "cache")
    write(copy, {"prompts/a.txt": "poor"})
    assert review(None, copy, read=["prompts"]) == ("poor", "made")


@pytest.mark.parametrize("start", [["review.py"], ["-W", "ignore", "-m", "brain"]])
def test_an_installed_package_counts_but_not_its_times_or_bytecode(review, context, start):
    venv = context.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [site] = venv.glob("lib/*/site-packages")
    write(context.root, {"review.py": "import brain"})

    def install(said):
        write(site, {"brain.py": f'print(\'[{{"message": "{said}"}}]\')'})
        subprocess.run([sys.executable, "-m", "compileall", "-fq", site], check=True)
        return review(None, argv=[str(venv / "bin/python"), *start])

    assert install("good") == ("good", "made")
    os.utime(site / "brain.py", (1, 1))
    write(site, {"other-2.0.dist-info/RECORD": ""})
    assert review(None, argv=[str(venv / "bin/python"), *start]) == ("good", "cache")
    assert install("poor") == ("poor", "made")


@pytest.mark.parametrize("sees_reads", [False])
def test_where_reads_are_not_seen_an_upgraded_package_counts(review, context):
    venv = context.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [site] = venv.glob("lib/*/site-packages")
    argv = [str(venv / "bin/python"), "-c", 'print(\'[{"message": "good"}]\')']
    origins = []
    for hashes in ("brain.py,sha256=1", "brain.py,sha256=1", "brain.py,sha256=2"):
        write(site, {"brain-1.0.dist-info/RECORD": hashes})
        origins.append(review(None, argv=argv)[1])
    assert origins == ["made", "cache", "made"]


@both_sandboxes
def test_a_file_that_changes_during_a_review_voids_it(review, context):
    """Also where it is put back before the review ends, as by `git stash` and `git stash pop`."""
    write(context.root, {"prompts/a.txt": "good"})
    prompt, fifo = context.root / "prompts/a.txt", context.root / "prompts/wait"
    os.mkfifo(fifo)

    def edit():
        with fifo.open("w"):  # it opens once the reviewer has read its prompt
            first = prompt.stat().st_mtime_ns
            assert eventually(
                lambda: prompt.write_text("good") and prompt.stat().st_mtime_ns > first
            )

    (editor := threading.Thread(target=edit, daemon=True)).start()
    with pytest.raises(EyefulError, match=r"prompts/a\.txt changed"):
        review("said=$(cat prompts/a.txt); cat prompts/wait", read=["prompts"])
    editor.join()
    assert not list(context.cache.root.glob("reviews/*"))


@both_sandboxes
def test_a_program_that_is_swapped_between_two_reviews_voids_the_second(context, sees_reads):
    if not sees_reads:
        context = dataclasses.replace(context, sandbox=Unconfined())
    command = reviewers.Command("mine", ["sh", "review.sh"])
    write(context.root, {"review.sh": "echo []"})
    runner.obtain(command, Request(Change("first"), TRIAL, context, Reader()))
    write(context.root, {"review.sh": "echo [] # edited"})
    with pytest.raises(EyefulError, match=r"review\.sh changed"):
        runner.obtain(command, Request(Change("second"), TRIAL, context, Reader()))


def test_a_review_stored_without_its_inputs_is_used_until_they_change(review, context):
    write(context.root, {"prompts/a.txt": "good", "review.sh": f"said=new\n{SAY}"})
    command = reviewers.Command("mine", ["sh", "review.sh"], read=["prompts"])
    key = command.cache_key(Request(Change("c"), TRIAL, context, Reader()))
    context.cache.put("reviews", key, Review(output='[{"message": "old"}]'))
    assert [review(None, read=["prompts"]) for _ in range(2)] == [("old", "old cache")] * 2
    write(context.root, {"prompts/a.txt": "poor"})
    assert review(None, read=["prompts"]) == ("new", "made")


@pytest.mark.parametrize(
    ("first", "second", "differs"),
    [
        ({"env": {"MAX_TOKENS": 100}}, {"env": {"MAX_TOKENS": 5}}, True),
        ({"env": {"PROMPT_KEY": "strict_review"}}, {"env": {"PROMPT_KEY": "brief_review"}}, True),
        ({"argv": ["echo", "/review a/b"]}, {"argv": ["echo", "/skim a/b"]}, True),
        ({"env": {"MY_API_KEY": "k-4fQz81bX"}}, {"env": {"MY_API_KEY": "k-9hTc20aY"}}, False),
    ],
)
def test_every_setting_but_a_credential_is_part_of_the_version(context, first, second, differs):
    a, b = (reviewers.Command("mine", **{"argv": ["echo"], **each}) for each in (first, second))
    assert (a.identity(context) != b.identity(context)) == differs
