import os

import pytest
from shell import SlurmCluster


@pytest.fixture
def empty_cluster(tmp_path, monkeypatch):
    """Slurm's commands are Muster's, and reach this cluster alone."""
    cluster = SlurmCluster(tmp_path)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for name in [name for name in os.environ if name.startswith(("MUSTER_", "SLURM", "SBATCH_"))]:
        monkeypatch.delenv(name)
    for name, value in cluster.variables().items():
        monkeypatch.setenv(name, value)
    try:
        cluster.start_jobtracker()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(empty_cluster):
    empty_cluster.start_tasktracker("n1", "--memory", "16G", cpus=4)
    return empty_cluster
