"""Processes that clean up after this program, however it ends.

`jobclient/commands/companions.h` describes them. Each acts when its stdin is closed.
"""

import contextlib
import os
import subprocess
import weakref
from pathlib import Path

from ..errors import MusterError, Unreachable


def _find_jobclient() -> Path:
    """pip puts the programs into a bin/ beside one of the folders that hold the package."""
    for folder in Path(__file__).absolute().parents:
        if (program := folder / "bin" / "jobclient").exists():
            return program
    raise MusterError(f"there is no bin/jobclient above {__file__}; install muster again")


_running: "weakref.WeakSet[Companion]" = weakref.WeakSet()


class Companion:
    def __init__(self, name: str, *arguments: str, reports: bool = False) -> None:
        output = subprocess.PIPE if reports else subprocess.DEVNULL
        self._process = subprocess.Popen(
            [name, *arguments],
            executable=_find_jobclient(),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        _running.add(self)

    def read_folder(self) -> str:
        """What `muster-local` prints once its cluster is ready."""
        assert self._process.stdout
        with self._process.stdout as output:
            report = os.fsdecode(output.readline())
            if report.startswith("/"):
                return report.removesuffix("\n")
            report += os.fsdecode(output.read())
        self.act()
        raise Unreachable(report.removeprefix("jobclient: ").strip())

    def act(self, timeout: float | None = None) -> None:
        """It does now what it would when the program ends. Waits for that."""
        self._let_go()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout)

    def release(self) -> None:
        """A guard ends, and leaves its job alone."""
        self._process.kill()
        self.act()

    def _let_go(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()


def _leave_to_parent() -> None:
    for companion in list(_running):
        companion._let_go()


os.register_at_fork(after_in_child=_leave_to_parent)
