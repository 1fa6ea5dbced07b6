import gc
import random
import signal
from contextlib import closing

import numpy as np
import pytest

from loopback import LoopbackCluster


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Importing the tests makes millions of objects, and no garbage worth a collection."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True, scope="module")
def _survivors_frozen():
    """numba keeps all that it has compiled, which would make each full collection take a second."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _seeded_entropy(request, monkeypatch):
    """Generators made without a seed still differ from each other, but not from run to run."""
    monkeypatch.setattr(np.random.bit_generator, "randbits", random.Random(request.node.nodeid).getrandbits)


@pytest.fixture(autouse=True)
def _usual_handler():
    """A test run in the background has SIGINT ignored, and would pass that on."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A Dask scheduler with one worker of two threads."""
    pytest.importorskip("distributed")
    with closing(LoopbackCluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.start()
        cluster.add_worker(threads=2)
        yield cluster
