"""Slow tests take what they need from these variables, and skip without them.

- EYEFUL_DATA holds the benchmarks' files, as docs/datasets.md lays them out.
- DOCKER_HOST names a Docker engine, and EYEFUL_TEST_LLAMA_URL a llama.cpp server.
- EYEFUL_TEST_SWEBENCH is a folder that holds the `swebench` package.
- EYEFUL_TEST_PYTHONS names two interpreters to install with, which any user may run.
- EYEFUL_TEST_PYTHON_ENDS names the oldest and the newest Python, for the first eval.
- EYEFUL_TEST_AGENTS is a folder with the agents, the bots, `gh` and `rg`, as .ci/install_agents
  makes it. They run with no network and an empty environment.
- EYEFUL_TEST_NODE_MODULES is a `node_modules` with Vitest, Jest and Mocha. `go` must be on PATH.
- Maven and its plugins are Debian's, as .ci/run installs them.

EYEFUL_TEST_IN_FULL=1 runs all 30 SWE-bench tasks, the study's 36 subjects, 20 killed runs and a
second project to grow the suite from, in place of a few. Mark a test `slow` if it takes a second.
"""

import contextlib
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from kit import ROOT, needs
from kit.projects import Project
from kit.repositories import commit
from kit.servers import completion, serving

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATA = os.environ.get("EYEFUL_DATA")
LLAMA = os.environ.get("EYEFUL_TEST_LLAMA_URL")
DOCKER = os.environ.get("DOCKER_HOST")
MODELS = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
SLOW_FIXTURES = {"data", "engine", "llama", "shared_cache"}


def pytest_itemcollected(item):
    """Marks as slow the tests that get downloads, Docker or llama.cpp from a fixture."""
    if SLOW_FIXTURES & set(item.fixturenames):
        item.add_marker("slow")


@pytest.fixture(autouse=True, scope="session")
def _isolated():
    """No test or fixture may reach a real model, a real pull request or an engine not meant for
    it, or behave differently in CI."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if re.match("CI$|EYEFUL_(?!TEST_)|GITHUB_|GH_", name):
                patch.delenv(name)
        patch.setenv("DOCKER_HOST", DOCKER or "unix:///nonexistent")
        patch.setenv("HF_HOME", MODELS)
        yield


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A repository whose commit n + 1 breaks m{n}.py, and whose last one holds the fix."""
    folder = tmp_path_factory.mktemp("shop")
    commit(folder, {f"m{n}.py": "def total(x):\n    return x - 1\n" for n in range(24)})
    for n in range(24):
        commit(folder, {f"m{n}.py": "def total(x):\n    return x\n"}, f"SECRET message {n}")
    commit(folder, {"fix.txt": "SECRET fix\n"})
    return folder


@pytest.fixture
def _modules_to_keep():
    yield (modules := {})
    sys.modules.update(modules)


@pytest.fixture
def pytester(_modules_to_keep, pytester):
    """pytester unloads what a test imported, which is slow, and breaks httpx and numpy."""
    yield pytester
    _modules_to_keep.update(sys.modules)


@pytest.fixture
def project(pytester, monkeypatch, shop):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the others only cost time
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_eyeful.plugin,xdist.plugin")
    monkeypatch.setenv("COLUMNS", "80")
    return Project(pytester, shop)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory, worker_id):
    """One for all workers, since real subjects are slow to build."""
    own = tmp_path_factory.getbasetemp()
    return (own if worker_id == "master" else own.parent) / "shared-cache"


@pytest.fixture
def study(project, shared_cache):
    shutil.copy(ROOT / "evals/test_study.py", project.path)
    project.write({"pytest.ini": "[pytest]\neyeful_prices = scripted 2 10"})
    return lambda *more, **ends: project.run(f"--eyeful-cache={shared_cache}", *more, **ends)


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setenv("EYEFUL_DATA", needs(DATA, "EYEFUL_DATA is not set"))
    return Path(DATA)


@pytest.fixture
def server():
    with contextlib.ExitStack() as stack:
        yield lambda answer: stack.enter_context(serving(answer))


@pytest.fixture
def model(server, monkeypatch):
    """A scripted model. It proves wiring, and never quality."""
    started = server(lambda request: completion("hello"))
    started.key = "sk-real-key-0123456789"
    monkeypatch.setenv("EYEFUL_MODEL", "scripted")
    monkeypatch.setenv("EYEFUL_BASE_URL", f"{started.url}/v1")
    monkeypatch.setenv("EYEFUL_API_KEY", started.key)
    return started


@pytest.fixture
def llama(monkeypatch):
    monkeypatch.setenv("EYEFUL_BASE_URL", needs(LLAMA, "EYEFUL_TEST_LLAMA_URL is not set"))
    monkeypatch.setenv("EYEFUL_MODEL", "smollm2")
    return LLAMA


@pytest.fixture(scope="session")
def engine():
    needs(DOCKER, "DOCKER_HOST names no engine for the tests")
    import docker

    return docker.DockerClient(DOCKER)


@pytest.fixture(scope="session")
def make_image(engine):
    """Builds an image of busybox and some files, with no registry."""
    busybox = needs(shutil.which("busybox"), "busybox-static is not installed")
    tools = subprocess.check_output([busybox, "--list"], text=True).split()

    def make(name, files=None, changes=(), trees=()):
        with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
            tar.add(os.path.realpath(busybox), "busybox/busybox")
            for tool in set(tools) - {"busybox"}:
                link = tarfile.TarInfo(f"busybox/{tool}")
                link.type, link.linkname = tarfile.SYMTYPE, "busybox"
                tar.addfile(link)
            for path, text in (files or {}).items():
                entry = tarfile.TarInfo(path)
                entry.size, entry.mode = len(text.encode()), 0o755
                tar.addfile(entry, io.BytesIO(text.encode()))
            for source, place in trees:
                tar.add(source, place)
        changes = ["ENV PATH=/busybox:/bin", *changes]
        engine.api.import_image_from_data(archive.getvalue(), name, "latest", changes=changes)
        return name

    return make
