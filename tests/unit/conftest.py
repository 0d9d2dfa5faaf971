"""Fixtures that need the package's internals."""

import dataclasses

import pytest

from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.tab import open_tab
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.workbench import Workbench


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "project").mkdir()
    cache = Cache(tmp_path / "cache")
    with open_tab(meter := Meter(cache)):
        yield Workbench(tmp_path / "project", cache, Native(), meter, (cache.root,), print)


@pytest.fixture
def real_bench(bench, shared_cache):
    return dataclasses.replace(bench, cache=Cache(shared_cache), answers=(shared_cache,))
