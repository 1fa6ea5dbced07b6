from contextlib import closing

import pytest

from loopback import LoopbackCluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A Dask scheduler with one worker of two threads."""
    pytest.importorskip("distributed")
    with closing(LoopbackCluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.start()
        cluster.add_worker(threads=2)
        yield cluster
