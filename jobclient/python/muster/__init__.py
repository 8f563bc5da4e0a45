"""Run Python functions, and commands, on a Muster cluster.

with muster.Executor(local=True) as pool:
    print(sum(pool.map(score, range(100_000))))
"""

from . import _joblib_hook
from ._calls.packing import Shared
from ._native import version as __version__
from .client import Client, Job, TaskResult
from .errors import (
    BrokenExecutor,
    CallError,
    CallKilled,
    InitializerFailed,
    JobFailed,
    MachineLost,
    MemoryLimitExceeded,
    MusterError,
    NotFound,
    Refused,
    RemoteError,
    StartFailed,
    TimeLimitExceeded,
    Unreachable,
    WorkerCrashed,
)
from .executor import Executor

__all__ = [
    "BrokenExecutor",
    "CallError",
    "CallKilled",
    "Client",
    "Executor",
    "InitializerFailed",
    "Job",
    "JobFailed",
    "MachineLost",
    "MemoryLimitExceeded",
    "MusterError",
    "NotFound",
    "Refused",
    "RemoteError",
    "Shared",
    "StartFailed",
    "TaskResult",
    "TimeLimitExceeded",
    "Unreachable",
    "WorkerCrashed",
    "__version__",
]

_joblib_hook.install()
