"""pytest's conventions say nothing of a command that runs something else."""

import dataclasses

import pytest
from kit.repositories import commit

from pytest_eyeful import EyefulError, Finding
from pytest_eyeful.model import HiddenTests, Repro, Suite
from pytest_eyeful.repo.edits import Edit, to_patch
from pytest_eyeful.subjects import commits
from pytest_eyeful.testruns.run import TestRun, passing_on_base, run_tests
from pytest_eyeful.verify.checks import ReproChecker

ONE = "grep -q good state || { echo it went wrong; exit 1; } # {test}"
SUMMARY = "echo '= short test summary info ='; echo PASSED t.py::a; "
IF_FIXED = "if grep -q fixed state; then {}; else {}; fi"


@pytest.fixture
def change_with(context, tmp_path):
    base, head = (commit(tmp_path / "shop", {"state": f"{word}\n"}) for word in ("good", "bad"))

    def build(all_tests="true"):
        tests = Suite(ONE, all_tests)
        subject = commits.Commits("s", "shop", str(tmp_path / "shop"), base, head, (), tests=tests)
        return commits.build(subject, context).change

    return build


def check(context, change, fails="went wrong"):
    fix = to_patch(change, [Edit("state", "bad", "good, fixed")])
    finding = Finding("It is bad", fix=fix, repro=Repro("it", None, fails))
    return ReproChecker(change, context).run(finding).verification


@pytest.mark.parametrize(
    ("with_fix", "without", "gate"),
    [
        ("true", "true", None),
        ("echo 5 failing; exit 5", "true", "pass_to_pass"),
        ("echo no tests ran in 0.01s; exit 5", "true", "pass_to_pass"),
        # pytest, and then another runner
        (f"{SUMMARY} exit 1", f"{SUMMARY} exit 1", "pass_to_pass"),
        (f"{SUMMARY} exit 1", f"{SUMMARY} echo FAILED t.py::b; exit 1", "pass_to_pass"),
        (*[f"{SUMMARY} echo FAILED t.py::b; exit 1"] * 2, None),
    ],
)
def test_a_failing_command_passes_only_where_its_log_explains(
    context, change_with, with_fix, without, gate
):
    found = check(context, change_with(IF_FIXED.format(with_fix, without)))
    assert found.stopped_at == gate, found.output


@pytest.mark.slow
def test_only_pytest_finds_no_tests_with_exit_code_5(context, change_with):
    assert run_tests(context, change_with(), "python -m pytest -q").found_no_tests
    assert not TestRun(5, "  0 passing (4ms)\n  5 failing").works


@pytest.mark.slow
@pytest.mark.parametrize("fails", ["", " "])
def test_a_reproduction_must_claim_a_failure(context, change_with, fails):
    found = check(context, change_with(), fails)
    assert (found.stopped_at, found.keeps("execution")) == ("fails_as_claimed", False)
    assert "as `fails`" in found.output


def test_fresh_runs_the_tests_again_once_a_run(context, change_with):
    change = change_with()

    def output(run_id, fresh):
        meter = dataclasses.replace(context.meter, run_id=run_id)
        during = dataclasses.replace(context, meter=meter, fresh=fresh)
        return run_tests(during, change, "od -N8 /dev/urandom").output

    first, second, third = output("a", False), output("b", True), output("c", True)
    assert len({first, second, third}) == 3
    assert output("c", True) == output("d", False) == third


def test_a_run_that_fails_on_base_is_not_cached(context, change_with):
    command = f"od -N8 /dev/urandom; {SUMMARY} echo FAILED t.py::b; exit 1"
    change, said = change_with(), set()
    for _ in range(2):
        with pytest.raises(EyefulError, match=r"do not pass on its base \(t.py::b\)") as error:
            passing_on_base(context, change, HiddenTests("", command, ("t.py::b",)))
        said.add(str(error.value))
    assert len(said) == 2
