import pytest

pytestmark = pytest.mark.slow


def test_a_replaced_sandbox_that_leaks_stops_the_run(project):
    more = """
        from pytest_eyeful.sandbox.none import Unconfined

        class Leaky(Unconfined):
            kind = "leaky"

        @pytest.fixture
        def sandbox():
            return Leaky()
    """
    project.set_up(more=more).run(status=2)
    assert "could read a file outside, read a hidden file" in project.said
    assert not project.report["complete"]
    assert project.result["recall"]["value"] is None


def test_auto_never_falls_back_to_no_sandbox(project, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "unix:///nonexistent")
    broken = """
from unittest import mock
from pytest_eyeful.sandbox.native import Native
def pytest_configure(config):
    without_supervisor = mock.patch("sys.executable", "/bin/false")(Native.run)
    (patch := mock.patch.object(Native, "run", without_supervisor)).start()
    config.add_cleanup(patch.stop)
"""
    project.set_up().write({"conftest.py": broken}).run("-n2", status=2)
    assert "No sandbox passed the canary check" in project.said
    assert project.result["reviews"]["scored"] == 0
    project.run("--eyeful-sandbox=none")
    assert "There was no sandbox" in project.said
