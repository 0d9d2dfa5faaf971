"""What the verifier asks of a model."""

from pytest_eyeful.code_reader import EDITING, Answer, CodeReader
from pytest_eyeful.errors import Unreadable
from pytest_eyeful.llm.answers import Sentence
from pytest_eyeful.model import Finding, Repro, Suite, Verification
from pytest_eyeful.repo.edits import Edit, ask_git, to_patch
from pytest_eyeful.testruns.runners import is_test_path

DISPUTE = """
A code reviewer reported the finding below on a change. Read the code, and decide whether to
dispute it. Dispute it when the code shows that it is wrong: the case cannot arise, it is handled
elsewhere, the reviewer misread, or the change did not bring it in. Do not dispute it for being
minor, or because you cannot tell.
"""
REPRODUCE = f"""
A code reviewer reported the finding below on a change. Write one small test that fails on this
code because of what the finding describes, and passes once that is mended. It must use the code as
a caller would, with no network. Edit only test files, and prefer a new one. If a test that exists
already fails so, name it and give no edits. Leave `test` empty if no test could show it, or if the
code that the finding points to has no part in that fault.

`test` is what takes the place of {{test}} in `test_command`. `fails` is a short text that the
failure's output will hold. `oracle` says how you know that the behaviour is wrong: "specified" by
the documentation, with the exact `quote` and its file as `source`; "implicit" for a crash;
"derived" from what the code did before the change; or "human" for a matter of judgement.

Where `last_try` is given, that test did not fail as it claimed. Mend it.
{EDITING}"""


class _Reading(Answer):
    reason: Sentence
    disputed: bool


class _Test(Answer):
    test: Sentence
    edits: tuple[Edit, ...] = ()
    fails: Sentence = ""
    oracle: Sentence = ""
    quote: Sentence = ""
    source: Sentence = ""


def dispute(code_reader: CodeReader, finding: Finding) -> Verification:
    said = code_reader.ask(DISPUTE, finding, _Reading, {"diff": code_reader.diff_for(finding)})
    return Verification(said.disputed, said.reason if said.disputed else "")


def reproduce(code_reader: CodeReader, finding: Finding) -> Repro | None:
    """A finding that holds a reproduction gets a second try at it."""
    change = code_reader.change
    tests = filter(is_test_path, (ask_git(change, "ls-files") or "").split("\n"))
    given = {
        "diff": code_reader.diff_for(finding),
        "test_command": (change.tests or Suite()).one or "",
        "some_test_files": " ".join(list(tests)[:30]),
    }
    if finding.repro and finding.verification:
        given["last_try"] = f"{finding.repro.patch}\n{finding.verification.output}"
    said = code_reader.ask(REPRODUCE, finding, _Test, given)
    if not said.test.strip():
        return None
    try:
        patch = to_patch(change, said.edits) or None
    except Unreadable as error:
        patch = str(error)  # it will not apply, and the first gate says so
    claim = (said.oracle or None, said.quote or None, said.source or None)
    return Repro(said.test.strip(), patch, said.fails, *claim)
