"""dask_client.py SLOTS FOLDER: a Dask cluster on loopback, and its client. See timing.py."""

import os
import sys

import dask.config
from distributed import Client, LocalCluster
from timing import answer_requests

SETTINGS = {
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.worker-saturation": "inf",  # Tasks wait at the worker.
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def spawn(words: list[str]) -> int:
    return os.waitpid(os.posix_spawn(words[0], words, os.environ), 0)[1]


def main() -> None:
    slots, folder = int(sys.argv[1]), sys.argv[2]
    dask.config.set({**SETTINGS, "temporary-directory": folder})
    with LocalCluster(host="127.0.0.1", dashboard_address=None, n_workers=1,
                      threads_per_worker=slots, memory_limit=0) as cluster, \
            Client(cluster) as client:

        def run(count: int, words: list[str]) -> list[int]:
            return list(client.gather(client.map(spawn, [words] * count, pure=False)))

        answer_requests(run)


if __name__ == "__main__":
    main()
