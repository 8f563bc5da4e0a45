"""hyperqueue_client.py SLOTS FOLDER: a HyperQueue server with one worker, and its client.

It answers as timing.py does. A first word `>FOLDER` gives each task a file there for its stdout,
and `{}` is a task's number.
"""

import os
import signal
import sys
import time
from pathlib import Path

from hyperqueue import Client, Job, LocalCluster
from hyperqueue.cluster import WorkerConfig


def time_job(client: Client, count: int, words: list[str], signal_pipe: Path) -> float:
    folder = words.pop(0)[1:] if words[0].startswith(">") else None
    job = Job()
    tasks = [
        job.program([word.replace("{}", str(number)) for word in words],
                    stdout=folder and f"{folder}/{number}", stderr=None)
        for number in range(1, count + 1)
    ]
    # Its client asks for a job's state only now and then, so a last task tells of the end.
    job.program(["/bin/sh", "-c", ': >"$0"', str(signal_pipe)], stdout=None, stderr=None, deps=tasks)
    description = job._build(client)  # The time that Python takes for this does not count.
    began = time.perf_counter()
    job_id = client.connection.submit_job(description)
    signal_pipe.read_bytes()
    took = time.perf_counter() - began
    if client.connection.wait_for_jobs((job_id,), lambda _: None):
        sys.exit(f"{sys.argv[0]}: not every task of {words} succeeded")
    client.forget(job_id)
    return took


def main() -> None:
    slots, folder = int(sys.argv[1]), Path(sys.argv[2])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal_pipe = folder / "hyperqueue.end"
    os.mkfifo(signal_pipe)
    with LocalCluster(f"{folder}/hyperqueue", WorkerConfig(cores=slots)) as cluster:
        client = cluster.client()
        for line in sys.stdin:
            count, *words = line.split()
            print(round(time_job(client, int(count), words, signal_pipe) * 1e6), flush=True)


if __name__ == "__main__":
    main()
