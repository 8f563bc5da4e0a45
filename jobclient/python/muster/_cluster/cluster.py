"""A connection to the cluster that jobclient would find, or to a private one."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from .. import _native
from ..errors import Unreachable
from .companions import Companion
from .waiting import interruptibly

PathLike = str | os.PathLike[str]


class Location(NamedTuple):
    """As `--dir`, `--access` and `--address`."""

    dir: str
    access: str
    address: str

    @classmethod
    def of(cls, dir: PathLike | None, access: PathLike | None, address: str | None) -> "Location":
        dir, access = (
            os.path.abspath(os.path.expanduser(at)) if at else "" for at in (dir, access)
        )
        return cls(dir, access, address or "")


def kept_folder(name: str) -> str:
    """Where the private cluster of an executor with this name keeps its results."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return os.path.join(state, "muster-local", quote(name, safe="").replace(".", "%2E"))


class Cluster:
    def __init__(self, location: Location, local: Companion | None = None) -> None:
        self.location = location
        self._local = local
        try:
            self.connection: _native.Connection = interruptibly(_native.Connection, *location)
        except Unreachable as error:
            hint = "" if any(location) else ". For a private cluster, give local=True"
            raise Unreachable(f"{error}{hint}") from None

    @classmethod
    def start_local(cls, cpus: int | None, with_gpus: bool, folder: str = "") -> "Cluster":
        flags = str(cpus or ""), "gpus" if with_gpus else "", folder
        local = Companion("muster-local", *flags, reports=True)
        return cls(Location(local.read_folder(), "", ""), local)

    @property
    def is_local(self) -> bool:
        return self._local is not None

    def guard(self, job: int, kills: bool) -> Companion | None:
        """It kills or closes the job when this program ends. A private cluster ends then anyway."""
        if self.is_local:
            return None
        action = "kill" if kills else "close"
        return Companion(
            "muster-guard", action, str(self.connection.store), str(job), *self.location
        )

    def status(self, job: int) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(self.connection.get_job_status(job))
        return status

    def kill(self, job: int, **fields: object) -> None:
        self.connection.kill_job(json.dumps({"job": job, **fields}))

    def explain(self, job: int, task: int | None = None) -> str:
        return str(
            json.loads(self.connection.explain(json.dumps({"job": job, "task": task})))["reason"]
        )

    def trackers(self) -> Iterator[dict[str, Any]]:
        first = ""
        while first is not None:
            page = json.loads(self.connection.get_trackers(json.dumps({"from": first})))
            yield from page["trackers"]
            first = page["next"]

    def close(self) -> None:
        self.connection.close()
        if self._local:
            self._local.act()
