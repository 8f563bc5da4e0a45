"""The joblib backend `muster`, by which scikit-learn and others run on a cluster.

with joblib.parallel_config(backend="muster", cpus=2):
    search.fit(X, y)
"""

import os
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib._parallel_backends import AutoBatchingMixin, ParallelBackendBase

from ._calls.functions import name_of
from .client import Client
from .executor import Executor

__all__ = ["MusterBackend"]

_LEAST_JOBS = 2  # With one, joblib would make the calls in this process.


class _Batch:
    """Has the name of joblib's function, for `jobclient tasks`."""

    def __init__(self, calls: Any) -> None:
        self.calls = calls
        self.__name__ = name_of(calls.items[0][0])

    def __call__(self) -> object:
        return self.calls()


class MusterBackend(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """Takes an `executor`, or else the keywords of one that it makes for each parallel loop."""

    supports_retrieve_callback = True
    supports_inner_max_num_threads = False
    default_n_jobs = -1

    def __init__(
        self, executor: Executor | None = None, nesting_level: int | None = None, **options: Any
    ) -> None:
        super().__init__(nesting_level=nesting_level)
        if executor is not None and options:
            raise TypeError("give either an executor or the keywords of one")
        self._given = executor
        self._options = options
        self._executor = executor
        self._futures: set[Future[Any]] = set()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs cannot be 0")
        n_jobs = n_jobs or self.default_n_jobs
        return n_jobs if n_jobs > 0 else max(self._cpus() + 1 + n_jobs, _LEAST_JOBS)

    def _cpus(self) -> int:
        if self._options.get("local"):
            return len(os.sched_getaffinity(0))
        if self._given is not None:
            place = self._given._session.cluster.location._asdict()
        else:
            place = {key: self._options.get(key) for key in ("dir", "access", "address")}
        with Client(**place) as client:
            return sum(each["cpus"] for each in client.trackers() if each["state"] == "active")

    def configure(self, n_jobs: int | None = None, parallel: object = None, **_: object) -> int:
        self.parallel = parallel
        self._cap = n_jobs if n_jobs and n_jobs > 0 else None
        return self.effective_n_jobs(n_jobs)

    def compute_batch_size(self) -> int:
        """Batches that are cut by timing would be other calls in each run."""
        is_named = self._given._has_name if self._given else self._options.get("name")
        return 1 if is_named else int(super().compute_batch_size())

    def submit(
        self, func: Any, callback: Callable[[Future[Any]], None] | None = None
    ) -> Future[Any]:
        if self._executor is None:
            self._executor = Executor(**{"max_workers": self._cap, **self._options})
        future = self._executor.submit(_Batch(func))
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        if callback is not None:
            future.add_done_callback(callback)
        return future

    apply_async = submit  # Its name before joblib 1.5.

    def retrieve_result_callback(self, out: Future[Any]) -> object:
        return out.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        if self._given is not None:
            for future in list(self._futures):
                future.cancel()
        elif self._executor is not None:
            self._executor._session.abandon()
            self._executor = None

    def terminate(self) -> None:
        if self._given is None and self._executor is not None:
            self._executor.shutdown()
            self._executor = None
        self.reset_batch_stats()
