"""Limits, kills and crashes hold for one call, and idle workers give way."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest
from support import BIN, hold, is_alive, read_pid, wait_until

import muster

kept = []


def keep_memory(megabytes, seconds=0.0):
    kept.append(b"x" * (megabytes << 20))
    time.sleep(seconds)
    return os.getpid()


def crash(how):
    os._exit(0) if how == "exit" else os.kill(os.getpid(), signal.SIGSEGV)


@pytest.mark.parametrize(("how", "cause"), [("exit", "exited"), ("signal", "SIGSEGV")])
def test_a_crash_fails_only_its_own_call(cluster, how, cause):
    with muster.Executor() as pool:
        before = [pool.submit(abs, n) for n in range(300)]
        crashed = pool.submit(crash, how)
        after = [pool.submit(abs, n) for n in range(300)]
    assert [each.result() for each in before + after] == [*range(300)] * 2
    assert type(crashed.exception()) is muster.WorkerCrashed and cause in str(crashed.exception())


def test_a_worker_that_dies_while_idle_costs_no_call(cluster):
    with muster.Executor(1) as pool:
        worker = pool.submit(os.getpid).result()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{worker}").exists())
        assert pool.submit(os.getpid).result() != worker


def test_the_time_limit_is_for_each_call_and_not_for_the_initializer(cluster):
    with muster.Executor(1, time_limit=2, initializer=time.sleep, initargs=[2.1]) as pool:
        assert pool.submit(abs, -1).result() == 1
        with pytest.raises(muster.TimeLimitExceeded, match="time limit of 2s"):
            pool.submit(hold, "a").result()


def test_the_memory_limit_holds_also_for_what_quick_calls_pile_up(cluster):
    with muster.Executor(1, memory="200M") as pool:
        with pytest.raises(muster.MemoryLimitExceeded):
            pool.submit(keep_memory, 400, 170).result()
        errors = {
            type(each.exception()) for each in [pool.submit(keep_memory, 2) for _ in range(400)]
        }
    assert errors == {type(None), muster.MemoryLimitExceeded}


def test_an_idle_worker_that_grows_is_ended(cluster):
    def grow_later():
        threading.Thread(target=lambda: hold("a") and keep_memory(200)).start()

    with muster.Executor(memory="100M") as pool:
        pool.submit(grow_later).result()
        worker = read_pid("a")
        Path("a.go").touch()
        wait_until(lambda: not is_alive(worker))
        assert pool.submit(os.getpid).result() != worker


def test_a_range_of_memory_grows_until_the_call_fits(cluster):
    with muster.Executor(memory="100M-2G") as pool:
        assert pool.submit(keep_memory, 250).result()
    assert cluster.json("status", pool.job_id)["memory_reruns"] >= 1


def test_retries_repeat_a_call_that_raises(cluster):
    with muster.Executor(retries=1, retry_delay=0) as pool:
        assert pool.submit(lambda: 1 / (int(os.environ["MUSTER_ATTEMPT"]) - 1)).result() == 1


def test_kill_ends_one_call_or_the_job(cluster):
    with muster.Executor() as pool:
        first, second = pool.submit(hold, "a"), pool.submit(hold, "b")
        workers = read_pid("a"), read_pid("b")
        cluster.jobclient("kill", f"{pool.job_id}.1")
        assert type(first.exception()) is muster.CallKilled and not is_alive(workers[0])
        assert pool.submit(abs, -1).result() == 1 and not second.done()
        cluster.jobclient("kill", pool.job_id)
        assert type(second.exception()) is muster.CallKilled
        with pytest.raises(muster.BrokenExecutor, match="job 1"):
            pool.submit(int).result()


def test_no_submit_hangs_once_the_jobtracker_has_refused_a_send(cluster):
    with muster.Executor() as pool:
        cluster.jobclient("kill", pool.job_id)
        cluster.jobtracker.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, cluster.jobtracker.pid, os.WSTOPPED)
        first = pool.submit(int)
        wait_until(lambda: first.task)
        large = pool.submit(len, bytes(65 << 20))
        threading.Thread(target=cluster.jobtracker.send_signal, args=[signal.SIGCONT]).start()
        with pytest.raises(muster.BrokenExecutor):
            pool.submit(int).result()
        assert type(large.exception()) is muster.BrokenExecutor


def test_an_idle_worker_is_gone_before_another_job_gets_its_gpu(empty_cluster):
    empty_cluster.start_tasktracker("n1", "--resource", "gpu=0,1")
    with muster.Executor(1, gpus=1) as pool:
        worker = pool.submit(os.getpid).result()
        empty_cluster.jobclient("run", "--cpus", "2", "--", "test", "-e", f"/proc/{worker}")
        empty_cluster.jobclient(
            "run", "--resource", "gpu:2", "--", "test", "!", "-e", f"/proc/{worker}"
        )
        assert pool.submit(os.getenv, "CUDA_VISIBLE_DEVICES").result() == "0"


def test_an_idle_worker_is_gone_before_another_job_gets_its_memory(empty_cluster):
    empty_cluster.start_tasktracker("n1", "--memory", "1G")
    with muster.Executor(1) as pool:
        worker = pool.submit(keep_memory, 300, 0.05).result()
        empty_cluster.jobclient("run", "--memory", "100M", "--", "test", "-e", f"/proc/{worker}")
        empty_cluster.jobclient(
            "run", "--memory", "900M", "--", "test", "!", "-e", f"/proc/{worker}"
        )


def test_a_users_calls_are_confined_and_keep_their_worker(empty_cluster, tmp_path):
    def look(data):
        seen = Path("/tmp/note").exists()
        Path("/tmp/note").touch()
        return os.getpid(), len(data), seen, (tmp_path / "cluster").exists()

    folders = {
        sys.prefix,
        sys.base_prefix,
        *(str(at.parent) for at in (BIN, Path(muster.__file__).resolve().parent)),
    } - {"/usr"}
    empty_cluster.start_tasktracker("n1", *(f"--share={folder}:ro" for folder in folders))
    Path("ana.json").write_text(empty_cluster.jobclient("admin", "add-user", "ana"))
    with pytest.warns(match="confined"), muster.Executor(1, access="ana.json") as pool:
        first, second = pool.map(look, [bytes(200_000), bytes(300_000)])
        assert (first[1:], second) == ((200_000, False, False), (first[0], 300_000, True, False))
        assert type(pool.submit(os._exit, 1).exception()) is muster.WorkerCrashed
        assert pool.submit(look, b"").result()[2] is False
    with pytest.warns(match="confined"), muster.Executor(access="ana.json") as pool:
        assert list(pool.map(abs, range(3000))) == list(range(3000))


def test_workers_end_with_their_tasktracker(cluster):
    with muster.Executor(max_lost=0) as pool:
        held = pool.submit(hold, "a")
        workers = read_pid("a"), pool.submit(os.getpid).result()
        cluster.tasktrackers["n1"].kill()
        wait_until(lambda: not any(map(is_alive, workers)))
        cluster.start_tasktracker("n1")
        assert type(held.exception()) is muster.MachineLost


def test_idle_workers_do_not_keep_a_tasktracker(empty_cluster):
    with pytest.warns(match="tasktracker"):
        pool = muster.Executor()
    with pool:
        future = pool.submit(os.getpid)
        wait_until(lambda: empty_cluster.json("tasks", pool.job_id))
        empty_cluster.start_tasktracker("n1", "--idle-timeout", "2s")
        assert empty_cluster.tasktrackers["n1"].wait() == 0 and not is_alive(future.result())
