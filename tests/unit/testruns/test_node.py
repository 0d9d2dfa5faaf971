import shutil
import subprocess

import pytest
from kit import needs

from pytest_eyeful.testruns.runners import RUNNERS


def statuses(framework, log):
    return {test.name: test.result for test in RUNNERS[framework].read(log)}


def test_nodes_own_runner_is_read_by_outermost_test(tmp_path):
    (tmp_path / "a.js").write_text("""
        const { describe, it, test } = require('node:test')
        test('passes', () => {})
        test('holds a failure', async (t) => { await t.test('inner', () => { throw 1 }) })
        describe('a group', () => { it('member', () => {}) })
        test('is skipped', { skip: true }, () => {})
    """)
    node = needs(shutil.which("node"), "Node is not installed")
    done = subprocess.run([node, "--test-reporter=tap", "a.js"], cwd=tmp_path, capture_output=True)
    assert statuses("node", done.stdout.decode()) == {
        "passes": "passed",
        "holds a failure": "failed",
        "a group": "passed",
        "is skipped": "skipped",
    }


def test_taps_timings_are_no_part_of_a_name():
    log = "# Subtest: a\n    ok 1 - inner\nok 1 - a # time=3.1ms\n# Subtest: b\nnot ok 2 - b\n"
    assert statuses("node", log) == {"a": "passed", "b": "failed"}


@pytest.mark.parametrize(
    ("ending", "last"),
    [("\n1..4\n# tests 4\n# pass 3\n# fail 1\n", "passed"), ("TypeError: no\n", "failed")],
)
def test_tape_fails_a_test_with_a_bad_assertion_or_a_crash(ending, last):
    log = "TAP version 13\n# a\nok 1 x\n# b\nnot ok 2 x\nok 3 y\n# c\nok 4 x\n" + ending
    assert statuses("node", log) == {"a": "passed", "b": "failed", "c": last}
