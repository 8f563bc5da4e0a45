import pytest
from support import Cluster


@pytest.fixture(autouse=True)
def private_surroundings(tmp_path, monkeypatch):
    """No test can find a cluster that it has not started."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MUSTER_ACCESS", raising=False)
    monkeypatch.setenv("MUSTER_DIR", str(tmp_path / "cluster"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def empty_cluster(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        cluster.start_jobtracker()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(empty_cluster):
    empty_cluster.start_tasktracker("n1")
    return empty_cluster
