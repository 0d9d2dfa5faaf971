"""Long work shows one line on a terminal, which leaves no trace, and none in a log."""

import re
import time

import pytest
from kit.projects import LEXICAL
from kit.servers import completion
from kit.terminals import on_terminal

PAYS = """
import time, urllib.request
body = json.dumps({"model": "scripted", "messages": []}).encode()
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
urllib.request.urlopen(urllib.request.Request(address, body, headers)).read()
time.sleep(0.7)
say(HIT)
"""
PRICE = "[pytest]\neyeful_prices = scripted 10000 0"
"""A dollar a call."""


def counts(watched):
    return [line for line in watched.lines if re.match(r"reviewing \d", line)]


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_one_line_stands_below_the_dots_and_is_gone_at_the_end(
    project, model, workers, monkeypatch
):
    project.set_up(PAYS, subjects=3, more=LEXICAL)
    project.write({"pytest.ini": PRICE})
    project.before_git('case "$*" in *"read-tree --reset"*) sleep 0.7; esac', monkeypatch)
    watched = on_terminal("pytest", workers, cwd=project.path, rows=5)  # so that it must scroll
    assert watched.status == 0, watched.end
    shown = "\n".join(counts(watched))
    assert re.search(r"(?m)^reviewing 0 of 3, building s\d$", shown)
    assert re.search(r"(?m)^reviewing 2 of 3, about \d+ s left, \$[23].00 spent$", shown)
    for frame in watched.frames:
        assert not any(line.startswith("reviewing") for line in frame[:-1])
    assert any(re.fullmatch(r"(test_evals.py )?\.\.", f[-2]) for f in watched.frames if f[1:])
    assert any(re.fullmatch(r"(test_evals.py )?\.\.\. +\[100%\]", line) for line in watched.end)
    assert not re.search("reviewing|building|left", "\n".join(watched.end))


@pytest.mark.slow
def test_cached_reviews_are_not_spent_again_and_a_log_gets_no_line(project, model):
    project.set_up(PAYS, subjects=3, more=LEXICAL)
    project.write({"pytest.ini": PRICE}).run("-k", "not s2")
    assert not re.search("reviewing|building|\x1b", project.output)
    watched = on_terminal("pytest", "-v", cwd=project.path)
    assert set(re.findall(r"\$\S+", "\n".join(counts(watched)))) == {"$1.00"}
    assert sum(line.endswith("%]") and "PASSED" in line for line in watched.end) == 3


@pytest.mark.slow
def test_calibrate_counts_its_pairs(tmp_path, server, monkeypatch):
    def answer(request):
        time.sleep(0.4)
        return completion({"reason": "One fault.", "defects": [1]})

    monkeypatch.setenv("EYEFUL_MODEL", "scripted")
    monkeypatch.setenv("EYEFUL_BASE_URL", f"{server(answer).url}/v1")
    rows = (f"empty cart {n},empty cart,{n % 2},pr{n}\n" for n in range(4))
    (tmp_path / "pairs.csv").write_text("finding,defect,same,group\n" + "".join(rows))
    watched = on_terminal("pytest_eyeful", "calibrate", "pairs.csv", cwd=tmp_path)
    line = r"judging pair \d of 4, about \d+ s left, spend unknown"
    assert any(re.fullmatch(line, each) for each in watched.lines), watched.lines
    assert watched.end[0].startswith("The judge model")
