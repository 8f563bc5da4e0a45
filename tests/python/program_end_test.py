"""However a program ends, it does not hang, and leaves only what has a name."""

import os
import signal
from pathlib import Path

import pytest
from support import is_alive, read_pid, run_script, wait_until

HELD = """
    import muster, sys
    from support import hold
    {start}
        futures = [pool.submit(hold, name) for name in "abc"]
        futures[0].result()
"""
STARTS = ["with muster.Executor({}) as pool:", "for pool in [muster.Executor({})]:"]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_job_without_a_name_ends_with_its_program(cluster, start, ending):
    script = cluster.start_script(HELD.format(start=start.format("")))
    worker = read_pid("a")
    os.killpg(script.pid, ending)
    assert script.wait() == -ending
    wait_until(lambda: cluster.state(1) == "killed" and not is_alive(worker), 30)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_private_cluster_leaves_nothing(empty_cluster, ending, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = empty_cluster.start_script(HELD.format(start=STARTS[0].format("local=True")))
    worker = read_pid("a")
    assert list(tmp_path.glob("muster-local-*"))
    os.killpg(script.pid, ending)
    wait_until(lambda: not is_alive(worker) and not list(tmp_path.glob("muster-local-*")))


def test_ctrl_c_leaves_the_calls_of_a_named_job_running(cluster):
    script = cluster.start_script(HELD.format(start=STARTS[0].format("name='sweep'")))
    read_pid("a")
    os.killpg(script.pid, signal.SIGINT)
    assert script.wait() == -signal.SIGINT
    for name in "abc":
        Path(f"{name}.go").touch()
    wait_until(lambda: cluster.state("sweep") == "succeeded", 30)


def test_ctrl_c_works_while_the_jobtracker_is_away(cluster):
    script = cluster.start_script(HELD.format(start=STARTS[0].format("")))
    read_pid("a")
    cluster.jobtracker.kill()
    assert "lost the jobtracker" in script.stderr.readline()
    os.killpg(script.pid, signal.SIGINT)
    assert script.wait(30) == -signal.SIGINT


@pytest.mark.parametrize("options", ["", "local=True", "name='sweep'"])
def test_a_program_that_just_ends_loses_no_call(cluster, options):
    done = run_script(f"""
        import muster, pathlib
        pool = muster.Executor({options})
        pool.submit(pathlib.Path("a").touch)
        pool.map(pathlib.Path.touch, map(pathlib.Path, "bcd"), buffersize=1)
    """)
    assert done.stderr == ""
    wait_until(lambda: all(Path(name).exists() for name in "abcd"))


def test_sys_exit_in_the_with_waits_for_the_calls(cluster):
    run_script("""
        import muster, pathlib, sys
        with muster.Executor() as pool:
            pool.submit(pathlib.Path("a").touch)
            sys.exit()
    """)
    assert Path("a").exists()


def test_a_program_exits_cleanly_while_threads_are_in_the_client(cluster):
    done = run_script("""
        import muster, sys, threading
        connection = muster.Client()._cluster.connection
        started = threading.Barrier(9)
        def ask():
            started.wait()
            while True: connection.find_jobs("none")
        for _ in range(8): threading.Thread(target=ask, daemon=True).start()
        started.wait()
        class Slow:
            def __del__(self, pause=threading.Event().wait): pause(0.1)
        sys.slow = Slow()  # The threads come back while the interpreter is taken down.
    """)
    assert done.stderr == ""


def test_an_executor_that_is_dropped_finishes_its_calls_and_ends_its_job(cluster):
    import muster

    future = muster.Executor().submit(abs, -1)
    assert future.result() == 1
    wait_until(lambda: cluster.state(1) == "succeeded")


@pytest.mark.parametrize("options", ["", "local=True"])
def test_a_forked_child_gets_errors_and_does_no_harm(cluster, options):
    script = cluster.start_script(f"""
        import concurrent.futures, muster, os, pathlib, sys
        from support import hold
        with muster.Executor({options}) as pool:
            held = pool.submit(hold, "a")
            if (child := os.fork()) == 0:
                concurrent.futures.wait([held])
                assert "forked" in str(held.exception())
                try:
                    pool.submit(int)
                except muster.BrokenExecutor:
                    with muster.Executor(local=True) as own:
                        sys.exit(own.submit(abs, -7).result())
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
            pathlib.Path("a.go").touch()
            assert held.result() == "a"
            assert pool.submit(lambda: bool(os.fork())).result()
            assert pool.submit(abs, -1).result() == 1
    """)
    assert script.wait() == 0, script.stderr.read()


def test_a_thread_that_the_collector_starts_runs_before_the_program_can_end():
    """Nothing else lets go of the interpreter's lock here, so the thread has no other chance."""
    script = """
        import sys
        from muster._cluster.waiting import start_from_collector
        sys.setswitchinterval(100)
        ran = []
        start_from_collector(lambda: ran.append(True))
        assert ran
    """
    run_script(script)
