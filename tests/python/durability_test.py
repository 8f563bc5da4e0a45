"""Futures outlast their program, the jobtracker and a machine."""

import collections
import os
import signal
from pathlib import Path

from support import read_pid, wait_until

SWEEP = """
    import muster, os, sys, time
    def record(n):
        line = f"{n:5} {os.environ['MUSTER_TRACKER']} {os.getpid():8}\\n".encode()
        with open("log", "ab", buffering=0) as log:
            log.write(line)
            place = log.tell() // len(line) - 1
        while place >= int(os.readlink("gate")):
            time.sleep(0.005)
        return n * FACTOR
    FACTOR = int(sys.argv[1])
    with muster.Executor(name="sweep", retries=1, retry_delay=0) as pool:
        futures = [pool.submit(record, n) for n in range(10_000)]
        assert [each.result() for each in futures] == [n * FACTOR for n in range(10_000)]
"""


def executions():
    # A read can see half of a line that is being written.
    lines = Path("log").read_text().split("\n")[:-1] if Path("log").exists() else []
    return [(int(n), tracker, int(pid)) for n, tracker, pid in map(str.split, lines)]


def open_gate(first_held):
    """By place in the log, not by call: a second run's job shares the slots with the first's."""
    os.symlink(str(first_held), "new-gate")
    os.replace("new-gate", "gate")


def test_no_call_is_lost_or_runs_twice_but_where_it_was_killed(cluster):
    cluster.start_tasktracker("n2")
    may_repeat = set()
    killed = set()  # A call has one retry.

    def kill(process):
        process.kill()
        process.wait()

    def progress():
        assert script.poll() is None, script.stderr.read()
        return executions()

    def kill_worker():
        def held():
            return [each for each in progress()[gate:] if each[1] == "n1" and each[0] not in killed]

        n, _, pid = wait_until(held)[-1]
        killed.add(n)
        may_repeat.add(n)
        os.kill(pid, signal.SIGKILL)

    open_gate(0)
    script = cluster.start_script(SWEEP, "2")
    turns = [
        "script",
        "jobtracker",
        "tasktracker",
        "worker",
        "script jobtracker tasktracker worker",
    ]
    for turn, victims in enumerate(map(str.split, turns), 1):
        # The gate keeps the sweep from ending before its turn. Most kills meet it in full flow.
        open_gate(gate := 1800 * turn)
        if "worker" in victims:
            kill_worker()
        else:
            wait_until(lambda: len(progress()) >= gate - 1200)
        processes = {
            "script": script,
            "jobtracker": cluster.jobtracker,
            "tasktracker": cluster.tasktrackers["n2"],
        }
        for victim in processes.keys() & victims:
            kill(processes[victim])
        if "tasktracker" in victims:
            may_repeat.update(n for n, tracker, _ in executions() if tracker == "n2")
        if "jobtracker" in victims:
            cluster.start_jobtracker()
        if "tasktracker" in victims:
            cluster.start_tasktracker("n2")
        if "script" in victims:
            script = cluster.start_script(SWEEP, "2")
    open_gate(1_000_000)
    assert script.wait() == 0, script.stderr.read()

    by_call = collections.defaultdict(list)
    for n, tracker, _ in executions():
        by_call[n].append(tracker)
    assert sorted(by_call) == list(range(10_000))
    assert all(n in may_repeat or set(at[:-1]) <= {"n2"} for n, at in by_call.items())

    Path("log").unlink()
    assert cluster.start_script(SWEEP, "2").wait() == 0 and not executions()
    assert cluster.start_script(SWEEP.replace("n * FACTOR", "FACTOR * n"), "2").wait() == 0
    assert sorted(n for n, *_ in executions()) == list(range(10_000))


def test_a_second_run_joins_what_runs_and_drops_what_it_no_longer_wants(cluster):
    source = """
        import muster, sys
        from support import hold
        with muster.Executor(1, name="sweep") as pool:
            futures = [pool.submit(hold, name) for name in sys.argv[1:]]
            print(flush=True)
            print([each.result() for each in futures])
    """
    first = cluster.start_script(source, "a", "unwanted")
    read_pid("a")
    wait_until(lambda: len(cluster.json("tasks", 1)) == 2)
    Path("a").unlink()
    os.killpg(first.pid, signal.SIGKILL)
    wait_until(lambda: not cluster.json("status", 1)["open"])

    second = cluster.start_script(source, "a")
    second.stdout.readline()
    Path("a.go").touch()
    assert second.stdout.read() == "['a']\n" and second.wait() == 0
    assert not Path("a").exists() and not Path("unwanted").exists()
