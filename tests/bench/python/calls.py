"""Prints one contender's figures, as "key value" lines.

calls.py muster|pool|dask|parsl CALLS FOLDER
calls.py map CALLS                               prints the peak memory, in MiB
"""

import concurrent.futures
import contextlib
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import muster

WORKERS = 2
ROUND_TRIPS = 201
SHARING_CALLS = 200
SHARED_BYTES = 100_000_000

DASK_SETTINGS = {
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.worker-saturation": "inf",  # Tasks wait at the worker.
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "logging.distributed": "error",
}


def nothing(n: int) -> int:
    return n


def row_sum(array: Any, n: int) -> int:
    return int(array[n].sum())


class Contender:
    def __init__(self, submit: Callable[..., Any], share: Callable[[Any], Any] | None = None):
        self.submit = submit
        self.share = share

    def gather(self, futures: list[Any]) -> list[Any]:
        return [future.result() for future in futures]


@contextlib.contextmanager
def start_muster(_: str) -> Iterator[Contender]:
    with muster.Executor(WORKERS) as pool:
        yield Contender(pool.submit, pool.share)


@contextlib.contextmanager
def start_pool(_: str) -> Iterator[Contender]:
    with concurrent.futures.ProcessPoolExecutor(WORKERS) as pool:
        yield Contender(pool.submit)


@contextlib.contextmanager
def start_dask(folder: str) -> Iterator[Contender]:
    import dask.config
    from distributed import Client, LocalCluster

    dask.config.set({**DASK_SETTINGS, "temporary-directory": folder})
    workers = {"n_workers": WORKERS, "threads_per_worker": 1, "memory_limit": 0}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster,
        Client(cluster) as client,
    ):
        contender = Contender(
            lambda *call: client.submit(*call, pure=False),
            lambda value: client.scatter(value, broadcast=True, hash=False),
        )
        contender.gather = client.gather
        yield contender


@contextlib.contextmanager
def start_parsl(folder: str) -> Iterator[Contender]:
    import parsl
    from parsl.executors import HighThroughputExecutor

    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    executor = HighThroughputExecutor(
        address="127.0.0.1",
        max_workers_per_node=WORKERS,
        prefetch_capacity=500,
        poll_period=1,
        encrypted=False,
    )
    config = parsl.Config(
        [executor], run_dir=f"{folder}/parsl", usage_tracking=0, initialize_logging=False
    )
    with parsl.load(config):
        app = parsl.python_app(nothing)
        yield Contender(lambda function, n: app(n))


def seconds_for(contender: Contender, count: int) -> float:
    started = time.perf_counter()
    results = contender.gather([contender.submit(nothing, n) for n in range(count)])
    took = time.perf_counter() - started
    assert results == list(range(count))
    return took


def seconds_to_share(contender: Contender, share: Callable[[Any], Any]) -> float:
    array = np.random.default_rng().integers(
        1 << 40, size=(SHARING_CALLS, SHARED_BYTES // 8 // SHARING_CALLS)
    )
    started = time.perf_counter()
    shared = share(array)
    results = contender.gather([contender.submit(row_sum, shared, n) for n in range(SHARING_CALLS)])
    took = time.perf_counter() - started
    assert results == [row_sum(array, n) for n in range(SHARING_CALLS)]
    return took


def main() -> None:
    name, calls = sys.argv[1], int(sys.argv[2])
    if name == "map":
        with muster.Executor(WORKERS) as pool:
            assert sum(pool.map(nothing, range(calls))) == sum(range(calls))
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        return
    with globals()[f"start_{name}"](sys.argv[3]) as contender:
        seconds_for(contender, 500)
        print("calls_per_s", calls / seconds_for(contender, calls))
        print(
            "round_trip_ms",
            1000 * statistics.median(seconds_for(contender, 1) for _ in range(ROUND_TRIPS)),
        )
        if contender.share:
            contender.gather([contender.submit(row_sum, np.ones((1, 1)), 0) for _ in range(500)])
            print("shared_s", seconds_to_share(contender, contender.share))
        if name == "muster":
            print("plain_argument_s", seconds_to_share(contender, lambda array: array))


if __name__ == "__main__":
    main()
