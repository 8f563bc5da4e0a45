"""Runs each function of cases.sh on a real Slurm and on Muster, and compares what came of it."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from shell import COMMANDS, DOCS, SlurmCluster, attempt
from support import wait_until

HERE = Path(__file__).parent
SOURCE = (HERE / "cases.sh").read_text()
CASES = re.findall(r"^((?:same|alone|differs)_\w+)\(\)", SOURCE, re.MULTILINE)
DIFFERENCES = re.findall(r"^# (.*)\n(differs_\w+)\(\)", SOURCE, re.MULTILINE)

# Slurm says these if it happens to be busy.
WAITING = re.compile(r"^srun: ([Jj]ob \d+ (queued|has been|step creation)|Step created).*\n", re.M)

pytestmark = pytest.mark.timeout(900)


def outcome(case, folder, env):
    """Its exit code, its stdout, whether it complained, and its files; without ids and places."""
    folder.mkdir(parents=True)
    done = attempt(f"source {HERE / 'cases.sh'}\n{case}", cwd=folder, env=env)

    def plain(text):
        text = WAITING.sub("", text).replace(str(folder), "FOLDER")
        text = re.sub(r"(?<!\d)1\d{3}(\d{10})?(?!\d)", "ID", text)
        if not case.startswith("alone_sinfo"):
            text = re.sub(r"n\[1-2]|127\.0\.0\.1,127\.0\.0\.2", "NODES", text)
            text = re.sub(r"\bn[12]\b|127\.0\.0\.[12]", "NODE", text)
        return text

    files = [path for path in folder.rglob("*") if path.is_file()]
    return {
        "status": done.returncode,
        "stdout": plain(done.stdout),
        "complained": bool(plain(done.stderr)),
        "files": {plain(str(path)): plain(path.read_text()) for path in files},
    }


def outcomes(folder, env):
    shared = [case for case in CASES if not case.startswith("alone_")]
    found = {case: outcome(case, folder / case, env) for case in CASES if case not in shared}
    with ThreadPoolExecutor(5) as pool:
        results = pool.map(lambda case: outcome(case, folder / case, env), shared)
        return found | dict(zip(shared, results, strict=True))


@pytest.fixture(scope="module")
def on_slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    daemons = SlurmCluster(folder)
    assert COMMANDS not in Path(shutil.which("sbatch")).parents
    settings = [
        "FirstJobId=1001",
        "SelectTypeParameters=CR_CPU",
        "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
        "NodeName=n1 CPUs=8 RealMemory=4000",
        "NodeName=n2 CPUs=8 RealMemory=4000",
        "PartitionName=all Nodes=ALL Default=YES",
    ]
    slurm = daemons.start([HERE / "real_slurm.sh", folder, "--accounting", *settings])
    try:
        wait_until(lambda: (folder / "ready").exists() or slurm.poll() is not None, 150)
        assert slurm.poll() is None
        env = {"PATH": "/usr/bin:/bin", "USER": "root", "SLURM_CONF": str(folder / "slurm.conf")}
        return outcomes(folder / "cases", env)
    finally:
        daemons.stop()


@pytest.fixture(scope="module")
def on_muster(tmp_path_factory):
    cluster = SlurmCluster(tmp_path_factory.mktemp("muster"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MUSTER_ACCESS", raising=False)
        patch.setenv("MUSTER_DIR", cluster.variables()["MUSTER_DIR"])
        # As if the tasktrackers ran inside an allocation.
        patch.setenv("SLURM_NTASKS", "77")
        patch.setenv("SLURM_JOB_RESERVATION", "outer")
        try:
            cluster.start_jobtracker()
            for name in ("n1", "n2"):
                cluster.start_tasktracker(name, "--memory", "4000M", cpus=8)
            # So that ids can be told from other numbers.
            earlier = cluster.folder / "earlier.json"
            jobs = [{"name": f"j{number}", "command": ["true"]} for number in range(1000)]
            earlier.write_text(json.dumps({"jobs": jobs}))
            cluster.jobclient("submit", "--wait", "--workflow", earlier)
            env = {"PATH": f"{COMMANDS}:/usr/bin:/bin", "USER": "root"}
            return outcomes(
                cluster.folder / "cases", env | {"MUSTER_DIR": os.environ["MUSTER_DIR"]}
            )
        finally:
            cluster.stop()


@pytest.mark.parametrize("case", [case for case in CASES if not case.startswith("differs_")])
def test_muster_does_as_slurm_does(case, on_slurm, on_muster):
    assert on_slurm[case]["status"] != 99, "the case itself has given up"
    assert on_muster[case] == on_slurm[case]


@pytest.mark.parametrize(("words", "case"), DIFFERENCES)
def test_the_manual_has_each_difference(words, case, on_slurm, on_muster):
    assert on_muster[case] != on_slurm[case]
    assert words in (DOCS / "slurm-commands.md").read_text()
