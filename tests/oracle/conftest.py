"""Gives each test its own scratch folder and random numbers."""

import pytest

from harness import scratch, tensors


@pytest.fixture(autouse=True, scope="session")
def _run_folder(tmp_path_factory):
    scratch.run_folder = tmp_path_factory.mktemp("run")


@pytest.fixture(autouse=True)
def _isolate(request, tmp_path):
    tensors.reseed(request.node.nodeid)
    scratch.test_folder = tmp_path
    yield
    scratch.test_folder = None
