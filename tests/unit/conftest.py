"""Fixtures that need the package's internals."""

import dataclasses

import pytest

from pytest_eyeful.context import Context
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.store.cache import Cache


@pytest.fixture
def context(tmp_path):
    (tmp_path / "project").mkdir()
    cache = Cache(tmp_path / "cache")
    with track_usage(meter := Meter(cache)):
        yield Context(tmp_path / "project", cache, Native(), meter, (cache.root,), print)


@pytest.fixture
def real_context(context, shared_cache):
    return dataclasses.replace(context, cache=Cache(shared_cache), answers=(shared_cache,))
