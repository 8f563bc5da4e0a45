"""Real daemons on loopback, and programs of the tests' own."""

import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from muster._cluster.companions import _find_jobclient

BIN = _find_jobclient().parent


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def read_pid(path):
    return int(wait_until(lambda: Path(path).exists() and Path(path).read_text()))


def hold(name):
    """A call that notes its process in the file `name`, and returns once `name.go` exists."""
    Path(name).write_text(str(os.getpid()))
    wait_until(Path(f"{name}.go").exists, 170)
    return name


def write_script(source, name="script.py"):
    Path(name).write_text(textwrap.dedent(source))
    return [sys.executable, "-B", "-X", "faulthandler", name]


def run_script(source, *arguments, status=0, **options):
    done = subprocess.run(
        [*write_script(source), *arguments], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, f"exit status {done.returncode}: {done.stderr}"
    return done


class Cluster:
    """Ends every process that it has started."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.tasktrackers = {}

    def start(self, command, **options):
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]

    def start_script(self, source, *arguments):
        """In a process group of its own, as in a terminal, and with this folder's helpers."""
        path = os.pathsep.join([os.environ.get("PYTHONPATH", ""), str(Path(__file__).parent)])
        return self.start(
            [*write_script(source), *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            env={**os.environ, "PYTHONPATH": path},
        )

    def start_jobtracker(self):
        self.jobtracker = self.start(
            [BIN / "jobtracker", "--http", "off"], stderr=subprocess.DEVNULL
        )
        wait_until(lambda: self.try_jobclient("list").returncode == 0)

    def start_tasktracker(self, name, *options, cpus=2):
        access = self.folder / "cluster" / "tracker-access.json"
        command = [BIN / "tasktracker", "--access", access, "--name", name, "--cpus", str(cpus)]
        self.tasktrackers[name] = self.start(
            [*command, "--work-dir", self.folder / name, *options], stderr=subprocess.DEVNULL
        )
        wait_until(lambda: any(each["name"] == name for each in self.json("trackers")))

    def try_jobclient(self, *words):
        return subprocess.run(
            [BIN / "jobclient", *map(str, words)],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )

    def jobclient(self, *words):
        done = self.try_jobclient(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, command, *words):
        return json.loads(self.try_jobclient(command, "--json", *words).stdout)

    def state(self, job):
        return self.json("status", job)["state"]

    def stop(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()
