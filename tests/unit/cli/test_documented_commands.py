import re
import shlex

from kit.manual import MANUAL, PAGES, blocks

from pytest_eyeful import cli as command_line


def test_commands_and_options_exist(pytester):
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(x, comments=True)[1:] for x in lines if x.startswith("pytest-eyeful")]
    assert {words[0] for words in commands} == set(command_line.COMMANDS)
    for words in commands:
        command_line.parse(words)
    offered = set(re.findall(r"--eyeful-\w+", str(pytester.runpytest("--help").stdout)))
    assert set(re.findall(r"--eyeful-\w+", MANUAL)) == offered
