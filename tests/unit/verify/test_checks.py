import itertools

import pytest
from kit.servers import completion

from pytest_eyeful import Finding, Review, datasets
from pytest_eyeful.model import Repro
from pytest_eyeful.repo.edits import Edit, to_patch
from pytest_eyeful.subjects.dataset import Sources
from pytest_eyeful.verify.verifier import Verifier

SOURCE, NEW = "toolz/itertoolz.py", "toolz/tests/test_new.py"
MEND = Edit(SOURCE, "    next(inposed)\n", "    next(inposed, None)\n")
CRASH = "list(toolz.interpose('a', []))"
ASSERTS = f"try: {CRASH}\n    except StopIteration: assert False, 'it is ' + 'not empty'"
OWN_CRASH = f"try: {CRASH}\n    except StopIteration: dict()[1]"
QUOTE = {"quote": "A set of utility   functions for iterators", "source": "README.rst"}


@pytest.fixture
def change(real_context):
    entries = datasets.regressions().entries(Sources(None, ()))
    return next(e for e in entries if e.id == "toolz-interpose").build(real_context).change


def new_test(body):
    return Edit(NEW, "", f"import toolz\ndef test_it():\n    {body}\n")


def finding(change, body=CRASH, fails="StopIteration", fix=(MEND,), more=(), **claim):
    test = claim.pop("test", f"{NEW}::test_it")
    repro = Repro(test, to_patch(change, [new_test(body), *more]), fails, **claim)
    return Finding("It crashes on nothing", SOURCE, fix=to_patch(change, fix), repro=repro)


def check(context, change, one):
    return Verifier(change, context).verify(Review((one,))).findings[0].verification


@pytest.mark.parametrize(
    ("parts", "gate", "said"),
    [
        ({}, None, "StopIteration"),
        ({"test": f"{NEW}::test_absent"}, "runs", "not found"),
        ({"test": "--version"}, "runs", "not the name of a test"),
        ({"more": [Edit(SOURCE, "import", "1 / 0; import")]}, "runs", "edits the code under test"),
        ({"body": "pass"}, "fails_as_claimed", "It passed"),
        ({"fails": "KeyError"}, "fails_as_claimed", "It failed otherwise"),
        ({"body": f"{CRASH}  # KeyError", "fails": "KeyError"}, "fails_as_claimed", "otherwise"),
        ({"body": "next(iter([]))"}, "introduced", "before the change too"),
        ({"fix": []}, "fail_to_pass", "There is no fix"),
        ({"fix": [Edit(SOURCE, MEND.old, f"{MEND.old}    pass\n")]}, "fail_to_pass", "not pass"),
        ({"fix": [Edit("conftest.py", "", "x = 1\n"), MEND]}, "fail_to_pass", "edits the tests"),
        (
            {"fix": [Edit(SOURCE, MEND.old, "    import pytest; pytest.skip()\n")]},
            "fail_to_pass",
            "not pass",
        ),
        (
            {"fix": [MEND, Edit(SOURCE, "return next(iter(seq))", "return None")]},
            "pass_to_pass",
            "The fix breaks",
        ),
    ],
)
def test_each_gate_stops_what_it_should(real_context, change, parts, gate, said):
    found = check(real_context, change, finding(change, **parts))
    assert (found.executed, found.stopped_at) == (True, gate), found.output
    assert said in found.output
    assert found.keeps("execution") == (gate in (None, "fail_to_pass", "pass_to_pass"))


def test_a_flaky_reproduction_is_stopped(real_context, change):
    # Five tosses agree one time in sixteen, so toss until they do not.
    tosses = (f"import os; assert os.urandom(1)[0] % 2, {n}" for n in range(6))
    gates = (
        check(real_context, change, finding(change, t, "Assertion")).stopped_at for t in tosses
    )
    assert "not_flaky" in gates


@pytest.mark.parametrize(
    ("parts", "oracle", "blocking"),
    [
        ({"body": ASSERTS, "fails": "it is not empty", **QUOTE}, "specified", True),
        ({"oracle": "implicit"}, "implicit", True),
        ({"body": ASSERTS, "oracle": "implicit"}, "derived", False),
        ({"oracle": "specified", **QUOTE, "quote": "It never raises"}, "derived", False),
        (
            {"oracle": "specified", "quote": "import itertools import", "source": SOURCE},
            "derived",
            False,
        ),
        ({"body": OWN_CRASH, "fails": "KeyError"}, "derived", False),
        ({"oracle": "human"}, "human", False),
    ],
)
def test_oracles_are_graded(real_context, change, parts, oracle, blocking):
    found = check(real_context, change, finding(change, **parts))
    assert (found.verified, found.oracle, found.blocking) == (True, oracle, blocking), found.output


def test_a_model_writes_what_is_lacking_and_gets_one_more_try(real_context, change, model):
    tests = itertools.chain(["toolz.absent()"], itertools.repeat(CRASH))

    def answer(request):
        instructions = request.body["messages"][0]["content"]
        if "disputed" in instructions:
            return completion({"reason": "I doubt it.", "disputed": True})
        edit = new_test(next(tests)) if "oracle" in instructions else MEND
        edits = [{"path": edit.path, "old": edit.old, "new": edit.new}]
        return completion({"reason": "", "test": NEW, "fails": "StopIteration", "edits": edits})

    model.answer = answer
    review = Verifier(change, real_context).verify(Review((Finding("It crashes", SOURCE),)))
    assert review.findings[0].verification.verified
    assert [len(review.under(each).findings) for each in review.conditions] == [1, 0, 1]
    assert "toolz.absent" in model.requests[-1].body["messages"][1]["content"]
    assert [spend.usage[0].calls for spend in review.verified.values()] == [1, 3]
