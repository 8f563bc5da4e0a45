"""The real programs around one scratch folder. Every process ends with the cluster."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

PROGRAMS = Path(os.environ.get("MUSTER_BIN_DIR", Path(__file__).resolve().parents[2] / "build/bin"))
PATIENCE = 60


def eventually(condition: Callable[[], Any], what: str) -> Any:
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {PATIENCE} s for {what}")
        time.sleep(0.05)
    return value


class Cluster:
    def __init__(self) -> None:
        self.cleanups = ExitStack()
        self.folder = Path(
            self.cleanups.enter_context(tempfile.TemporaryDirectory(prefix="muster-"))
        )
        self.trackers: dict[str, subprocess.Popen[bytes]] = {}
        self.flags: list[str] = []  # Of the jobtracker.
        self._daemons: list[subprocess.Popen[bytes]] = []
        self._environment = {
            "PATH": f"{PROGRAMS}:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "MUSTER_DIR": str(self.folder / "state"),
        }
        try:
            self.set_up()
        except BaseException:
            self.close()
            raise

    def set_up(self) -> None:
        self.start_jobtracker()

    def after_sign_in(self) -> None:
        pass

    def close(self) -> None:
        # The tasktrackers first, and the database last.
        for daemon in [*self.trackers.values(), *reversed(self._daemons)]:
            daemon.send_signal(signal.SIGCONT)
            daemon.terminate()
            daemon.wait(PATIENCE)
        self.cleanups.close()

    def start(self, *words: str) -> subprocess.Popen[bytes]:
        with open(self.folder / "daemons.log", "ab") as log:
            self._daemons.append(
                subprocess.Popen(words, env=self._environment, stdout=log, stderr=log)
            )
        return self._daemons[-1]

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["jobclient", *arguments],
            env=self._environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def start_jobtracker(self, *flags: str) -> None:
        self.jobtracker = self.start("jobtracker", *self.flags, *flags)
        self.await_jobtracker()

    def await_jobtracker(self) -> None:
        eventually(lambda: self._run("list").returncode == 0, "the jobtracker")

    def stop_jobtracker(self) -> None:
        self.jobtracker.terminate()
        self.jobtracker.wait(PATIENCE)

    def start_tasktracker(self, name: str, *flags: str) -> None:
        work = self.folder / f"work-{len(self.trackers)}"
        self.trackers[name] = self.start(
            "tasktracker", "--name", name, "--work-dir", str(work), *flags
        )
        eventually(lambda: len(self.json("trackers")) == len(self.trackers), "the tasktracker")

    def link(self, *options: str) -> str:
        return self.jobclient(*options, "dashboard")

    def jobclient(self, *arguments: str) -> str:
        result = self._run(*arguments)
        if result.returncode != 0:
            raise AssertionError(f"jobclient {arguments}: {result.stderr}")
        return result.stdout.strip()

    def json(self, *arguments: str) -> Any:
        return json.loads(self.jobclient("--json", *arguments))

    def submit(self, script: str, *options: str) -> str:
        return self.jobclient("submit", *options, "--shell", script)

    def wait(self, job: str) -> None:
        """Until the job has ended, in whatever way."""
        eventually(lambda: self.json("status", job)["ended"], f"the end of job {job}")

    def add_user(self, name: str, role: str) -> str:
        """Returns the option that acts as the user."""
        access = self.folder / f"{name}.json"
        access.write_text(self.jobclient("admin", "add-user", name, "--role", role))
        access.chmod(0o600)
        return f"--access={access}"
