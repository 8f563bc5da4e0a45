"""hyperqueue_client.py SLOTS FOLDER: a HyperQueue server with one worker, and its client.

It answers as timing.py does. A first word `>FOLDER` gives each task a file there for its stdout,
and `{}` is a task's number.
"""

import os
import select
import sys
import time
from pathlib import Path

from hyperqueue import Client, Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

PATIENCE_S = 60


def time_job(client: Client, count: int, words: list[str], signal_pipe: Path) -> float:
    folder = words.pop(0)[1:] if words[0].startswith(">") else None
    job = Job()
    tasks = [
        job.program([word.replace("{}", str(number)) for word in words],
                    stdout=folder and f"{folder}/{number}", stderr=None)
        for number in range(1, count + 1)
    ]
    # Its client asks for a job's state only now and then, so a last task tells of the end.
    tell = ["/bin/sh", "-c", 'echo >"$0"', str(signal_pipe)]
    job.program(tell, stdout=None, stderr=None, deps=tasks)
    description = job._build(client)  # The time that Python takes for this does not count.
    ends = os.open(signal_pipe, os.O_RDWR)
    began = time.perf_counter()
    job_id = client.connection.submit_job(description)
    if not select.select([ends], [], [], PATIENCE_S)[0]:
        sys.exit(f"{sys.argv[0]}: the tasks of {words} have not all succeeded in time")
    took = time.perf_counter() - began
    os.close(ends)
    if client.connection.wait_for_jobs((job_id,), lambda _: None):
        sys.exit(f"{sys.argv[0]}: not every task of {words} succeeded")
    client.forget(job_id)
    return took


def main() -> None:
    slots, folder = int(sys.argv[1]), Path(sys.argv[2])
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The server prints a table there.
    signal_pipe = folder / "hyperqueue.end"
    os.mkfifo(signal_pipe)
    with LocalCluster(f"{folder}/hyperqueue", WorkerConfig(cores=slots)) as cluster:
        client = cluster.client()
        for line in sys.stdin:
            count, *words = line.split()
            took = time_job(client, int(count), words, signal_pipe)
            print(round(took * 1e6), file=answers, flush=True)


if __name__ == "__main__":
    main()
