"""Each fault ends in a clear message, with no finished review lost or made twice."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from kit import IN_FULL, needs
from kit.processes import eventually, processes_with
from kit.projects import GATE, cli, fraction

UNEVEN = "import time; time.sleep(0.1); say(*[HIT] * (n % 3 > 0), *[NOISE] * (run == 2))"


def start(project, *options):
    command = [sys.executable, "-m", "pytest", "-q", *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=project.path, **quiet)


def cached(project):
    reviews = (project.path / ".eyeful/cache/reviews").glob("*.json")
    return {json.loads(path.read_text())["value"]["stderr"] for path in reviews}


def children(pid):
    listed = Path(f"/proc/{pid}/task/{pid}/children").read_text()
    return list(map(int, listed.split()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sandbox", "kills", "subjects"),
    [("native", 20, 24) if IN_FULL else ("native", 4, 6), ("docker", 2, 3)],
)
def test_a_run_killed_at_random_resumes_to_the_same_results(
    project, request, sandbox, kills, subjects
):
    engine = request.getfixturevalue("engine") if sandbox == "docker" else None
    project.set_up(UNEVEN, subjects=subjects, runs=5)
    options = ("-n2", f"--eyeful-sandbox={sandbox}")
    dice, finished, owners = random.Random(1), set(), []
    for _ in range(kills):
        before, controller = len(cached(project)), start(project, *options)
        assert eventually(lambda before=before: len(cached(project)) > before, 120)
        workers = children(controller.pid)
        time.sleep(dice.uniform(0, 0.2))
        os.kill(dice.choice([controller.pid, *workers]), signal.SIGKILL)
        time.sleep(dice.uniform(0, 0.1))
        controller.kill()
        controller.wait()
        owners += workers
        assert eventually(lambda own=workers: not any(map(is_alive, own)), 60)
        assert not (project.path / ".eyeful/latest/report.json").exists()
        finished |= cached(project)

    project.run(*options)
    resumed = project.figures
    assert finished <= project.nonces
    assert not processes_with(str(project.path / "review.py"))
    for container in engine.containers.list(all=True, ignore_removed=True) if engine else ():
        labelled = {label.rpartition("/")[2] for label in container.labels.values()}
        assert not set(map(str, owners)) & labelled
    project.run(*options, "--eyeful-cache=unbroken")
    assert project.figures == resumed


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk])
    needs(mount.returncode == 0, "only root can mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("free", [0, 40_000])
@pytest.mark.parametrize("place", ["cache", "out", "scratch"])
def test_a_full_disk(project, small_disk, monkeypatch, place, free):
    options = [f"--eyeful-{place}={small_disk}/{place}"] * (place != "scratch")
    project.set_up(more=GATE).run("-k", "s0", *options)
    monkeypatch.setenv("TMPDIR", str(small_disk) if place == "scratch" else "/tmp")
    ballast, space = small_disk / "ballast", os.statvfs(small_disk)
    ballast.write_bytes(bytes(max(0, space.f_bavail * space.f_frsize - free)))
    if place == "out":
        project.reviewer("say(HIT, {'message': 'long ' * 20_000})")
    result = project.pytester.runpytest_subprocess(*options)
    said = f"{result.stdout}\n{result.stderr}"
    if (place, free) != ("scratch", 0):  # Python then finds another folder for temporary files
        assert result.ret != 0
        assert "No space left" in said
    assert "Traceback" not in said
    assert "Errno" not in said

    finished = cached(project)
    ballast.unlink()
    project.run(*options)
    assert "100% [29, 100]" in project.said
    assert finished == cached(project) or place != "out"


def test_a_torn_last_line_is_a_gap_and_never_a_whole_run(project):
    project.set_up().run()
    path = project.path / ".eyeful/latest/records.jsonl"
    path.write_bytes(path.read_bytes()[:-40])
    done = cli("report", path, "--out=again", cwd=project.path)
    assert done.returncode == 1
    assert "lack 1 of 3 reviews" in " ".join(done.stdout.split())
    assert "lack 1 of 3" in cli("baseline", "b.jsonl", cwd=project.path).stderr


@pytest.mark.slow
@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "value": {"findi', b"\xff\0", b"[]"])
def test_a_corrupt_cache_entry_is_made_again(project, damage):
    project.set_up().run()
    report, nonces, cache = project.figures, project.nonces, project.path / ".eyeful/cache"
    for path in (*cache.glob("subjects/*.json"), next(cache.glob("reviews/*.json"))):
        path.write_bytes(damage)
    project.run()
    assert (project.figures, len(project.nonces - nonces)) == (report, 1)


@pytest.mark.slow
def test_a_damaged_checkout_is_built_again(project):
    project.set_up("say(*[HIT] * os.path.exists(HIT['path']))").run()
    for path in (project.path / ".eyeful/cache/subjects").glob("*/m*.py"):
        path.unlink()
    project.run("--eyeful-fresh")
    assert fraction(project.result["recall"]) == (3, 3)


@pytest.mark.slow
def test_two_runs_share_one_cache_and_review_each_change_once(project):
    project.set_up(UNEVEN, subjects=6)
    runs = [start(project, f"--eyeful-out={name}") for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    first, second = ((project.path / name / "records.jsonl").read_text() for name in "ab")
    both = [list(map(json.loads, text.splitlines())) for text in (first, second)]
    for ours, theirs in zip(*both, strict=True):
        assert {ours.pop("origin"), theirs.pop("origin")} == {"made", "cache"}
        of_the_run = {"run_id": "", "source": ""}
        assert ours | of_the_run == theirs | of_the_run


@pytest.mark.slow
def test_files_of_a_newer_format_are_refused_and_left_alone(project):
    project.set_up(more=GATE).run()
    baseline = project.save_baseline()
    for path in (project.path / "baseline.jsonl", *project.path.glob(".eyeful/cache/reviews/*")):
        path.write_text(newer := path.read_text().replace('"format":1', '"format":2'))
        project.run(baseline, status=1 if path.suffix == ".jsonl" else 2)
        assert "has format 2, and this release reads up to 1. Upgrade" in project.said
        assert path.read_text() == newer
