"""Jobs of commands: what `jobclient submit`, `wait` and `results` do."""

import hashlib
import json
import math
import mmap
import os
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

from . import _native
from ._cluster.cluster import Cluster, Location, PathLike
from ._cluster.options import KEYWORDS, make_draft
from ._cluster.waiting import interruptibly
from ._futures.failures import last_attempt
from .errors import JobFailed, NotFound

__all__ = ["Client", "Job", "TaskResult"]

_OPTIONS = KEYWORDS - {"pipe", "block", "open"}
_PAGE = 1000
_LONGEST_POLL = 30.0


@dataclass(frozen=True)
class TaskResult:
    task: int
    item: str  # As `jobclient tasks` shows it.
    state: str
    exit_code: int | None
    stdout: bytes
    stderr: bytes


class Job:
    """A job on the cluster. It goes on if this object, or the program, goes away."""

    def __init__(self, cluster: Cluster, id: int) -> None:
        self._cluster = cluster
        self.id = id

    def __repr__(self) -> str:
        return f"<muster.Job {self.id}>"

    def status(self) -> dict[str, Any]:
        """What `jobclient status --json` prints."""
        return interruptibly(self._cluster.status, self.id)

    def why(self, task: int | None = None) -> str:
        """Why it waits, or why it ended as it did."""
        return interruptibly(self._cluster.explain, self.id, task)

    def wait(self, timeout: float | None = None, *, check: bool = True) -> dict[str, Any]:
        """Returns its status at its end. With `check`, raises JobFailed unless it succeeded."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            seconds = min(max(deadline - time.monotonic(), 0), _LONGEST_POLL)
            reply = interruptibly(
                self._cluster.connection.wait_for_job, self.id, int(seconds * 1000)
            )
            status: dict[str, Any] = json.loads(reply)
            if status["state"] not in ("pending", "running"):
                break
            if time.monotonic() >= deadline:
                raise TimeoutError(f"job {self.id} has not ended after {timeout} s")
        if check and status["state"] != "succeeded":
            raise JobFailed(f"job {self.id} ({status['name']}): {self.why()}")
        return status

    def results(self) -> Iterator[TaskResult]:
        """Waits for the job to end, and gives each task in order, also those that failed."""
        self.wait(check=False)
        first, more = 0, True
        while more:
            page = interruptibly(self._cluster.connection.read_calls, self.id, first, _PAGE)
            for task in page.calls:
                yield self._result_of(task)
                first = task.task + 1
            more = page.more

    def stdout(self, task: int = 1) -> bytes:
        """What the task has written so far."""
        return interruptibly(self._cluster.connection.read_output, self.id, task, False)

    def stderr(self, task: int = 1) -> bytes:
        return interruptibly(self._cluster.connection.read_output, self.id, task, True)

    def kill(self, task: int | None = None) -> None:
        interruptibly(lambda: self._cluster.kill(self.id, task=task))

    def _result_of(self, task: _native.CallState) -> TaskResult:
        status = json.loads(task.to_json())
        stdout = self.stdout(task.task) if task.stdout is None else task.stdout
        stderr = self.stderr(task.task) if task.stderr is None else task.stderr
        exit_code = last_attempt(status).get("exit_code")
        return TaskResult(task.task, status["item"], task.state, exit_code, stdout, stderr)


class Client:
    """A connection to the cluster that `jobclient` finds or, with `local`, to a private one."""

    def __init__(
        self,
        *,
        local: bool = False,
        dir: PathLike | None = None,
        access: PathLike | None = None,
        address: str | None = None,
    ) -> None:
        location = Location.of(dir, access, address)
        if local and any(location):
            raise ValueError("local=True starts its own cluster; leave out dir, access and address")
        self._cluster = Cluster.start_local(None, False) if local else Cluster(location)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """A private cluster ends here, with its jobs."""
        self._cluster.close()

    def submit(
        self,
        command: Sequence[PathLike | int | float] | str,
        items: Iterable[object] | None = None,
        **options: object,
    ) -> Job:
        """Returns once the job is on the jobtracker's disk.

        `command` is a list of words, or a script for bash. The job has a task for each of `items`:
        `{}` stands for a word or a number, and `{key}` for a value of a dict. The keywords are
        the options of `jobclient submit`.
        """
        if isinstance(items, str | bytes):
            raise TypeError("items must be a list of words, and not one string")
        words = [] if isinstance(command, str) else [_as_word(word) for word in command]
        if isinstance(command, str):
            options["shell"] = command
        if ":::" in words:
            raise ValueError("give the items as the second argument, and not after :::")
        with tempfile.NamedTemporaryFile() as file:
            if items is not None:
                options |= _write_items(list(items), file)
            draft = make_draft(options, _OPTIONS, words, self._ship)
        job, warning = interruptibly(self._cluster.connection.submit, draft)
        for text in filter(None, [*draft.warnings, warning]):
            warnings.warn(f"job {job}: {text}", stacklevel=2)
        return Job(self._cluster, job)

    def job(self, id_or_name: int | str) -> Job:
        """A name stands for your newest job that has it."""
        if isinstance(id_or_name, int):
            return Job(self._cluster, interruptibly(self._cluster.status, id_or_name)["id"])
        jobs = interruptibly(self._cluster.connection.find_jobs, id_or_name)
        if not jobs:
            raise NotFound(f"you have no job named {id_or_name!r}")
        return Job(self._cluster, jobs[-1])

    def trackers(self) -> list[dict[str, Any]]:
        """What `jobclient trackers --json` prints."""
        return interruptibly(lambda: list(self._cluster.trackers()))

    def _ship(self, path: str) -> tuple[str, int]:
        with open(path, "rb") as file:
            is_empty = os.fstat(file.fileno()).st_size == 0
            data = b"" if is_empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        sha256 = hashlib.sha256(data).hexdigest()
        interruptibly(self._cluster.connection.put_file, sha256, data)
        return sha256, len(data)


def _as_word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def _write_items(items: list[object], file: IO[bytes]) -> dict[str, object]:
    """Returns the options by which the job reads them."""
    if items and all(isinstance(item, Mapping) for item in items):
        file.write(json.dumps(items, default=_as_word).encode())
        options: dict[str, object] = {"items": file.name}
    else:
        words = [os.fsencode(_as_word(item)) for item in items]
        if any(not word or b"\0" in word for word in words):
            raise ValueError("an item cannot be empty, or hold a NUL")
        file.write(b"\0".join(words))
        options = {"lines": file.name, "null": True, "allow_empty": True}
    file.flush()
    return options
