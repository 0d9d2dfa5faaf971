import subprocess
import sys

import pytest

from pytest_eyeful import EyefulError, net

new_client = net.shared_client.__wrapped__


def test_a_socks_proxy_is_taken_and_an_unknown_kind_is_named(monkeypatch, server):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:1")
    with new_client() as client:
        assert client.get(server(lambda request: "direct").url).json() == "direct"
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:1")
    with pytest.raises(EyefulError, match="ALL_PROXY cannot be used"):
        new_client()


def test_the_client_is_closed_at_exit():
    code = """import atexit
atexit.register(lambda: print(client.is_closed))
from pytest_eyeful.net import shared_client
client = shared_client()"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
