import re
import subprocess
import sys

from kit import ROOT

PACKAGE = ROOT / "pytest_eyeful"


def lines_of(name):
    files = list((PACKAGE / name).glob("*.py")) or [PACKAGE / name]
    return sum(len(file.read_text().splitlines()) for file in files)


def test_the_core_that_the_manual_names_exists_and_stays_small():
    page = (ROOT / "docs/architecture.md").read_text()
    steps = re.findall(r"^\| \d+ \| (.*?) \|", page, re.MULTILINE)
    names = re.findall(r"`(.*?)`", " ".join(steps))
    assert {"model.py", "gate/", "plugin/"} < set(names)
    assert sum(map(lines_of, names)) <= 7000
    assert lines_of("plugin/") <= 1600


def test_the_http_client_is_loaded_only_for_a_call():
    loads = "import sys, pytest_eyeful.reviewers, pytest_eyeful.judges, pytest_eyeful.engine.trial"
    loaded = subprocess.check_output([sys.executable, "-c", f"{loads}; print(*sys.modules)"])
    assert b"httpx" not in loaded.split()
