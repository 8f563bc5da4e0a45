"""The executor does what concurrent.futures promises."""

import asyncio
import concurrent.futures as futures
import itertools
import os
import pickle
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest
from support import hold, is_alive, read_pid, run_script, wait_until

import muster
from muster._calls.functions import FunctionPacker
from muster._calls.packing import Packer


def test_the_manuals_first_example():
    source = """
        import muster
        def score(n): return n * n
        with muster.Executor(local=True) as pool:
            print(sum(pool.map(score, range(25_000))))
    """
    done = run_script(source)
    assert (done.stdout, done.stderr) == (f"{sum(n * n for n in range(25_000))}\n", "")


def test_futures_work_with_callbacks_wait_and_asyncio(cluster):
    async def through_asyncio(pool):
        return await asyncio.get_running_loop().run_in_executor(pool, divmod, 7, 2)

    called = []
    with muster.Executor() as pool:
        assert isinstance(pool, futures.Executor)
        held, quick = pool.submit(hold, "a"), pool.submit(int, "ff", base=16)
        held.add_done_callback(lambda future: called.append(future.result()))
        assert futures.wait([held, quick], return_when="FIRST_COMPLETED").done == {quick}
        wait_until(held.running)
        Path("a.go").touch()
        assert {each.result() for each in futures.as_completed([held, quick])} == {"a", 255}
        assert asyncio.run(through_asyncio(pool)) == (3, 1)
    assert called == ["a"]
    assert cluster.state(pool.job_id) == "succeeded"
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(int)


def test_each_call_is_a_task_with_its_name_and_its_output(cluster):
    def greet(name):
        print("hello", name, os.environ["MUSTER_TASK"])
        subprocess.run(["sh", "-c", "echo task $MUSTER_TASK >&2"])
        return 1 / len(name)

    with muster.Executor(1) as pool:
        good, bad = pool.submit(greet, "ana"), pool.submit(greet, "")
    job = pool.job_id
    assert good.result() == 1 / 3 and isinstance(bad.exception(), ZeroDivisionError)
    assert all(task["item"].endswith(".greet") for task in cluster.json("tasks", job))
    assert cluster.jobclient("logs", f"{job}.1") == "hello ana 1\n"
    assert cluster.jobclient("logs", "--stderr", f"{job}.2").startswith("task 2\nTraceback")
    assert "ZeroDivisionError: division by zero" in cluster.jobclient("why", f"{job}.2")


def test_a_private_cluster_shows_here_what_calls_print():
    done = run_script("""
        import muster
        with muster.Executor(local=True, progress=True) as pool:
            pool.submit(print, "x" * 5000).result()
            pool.submit(int, "no").exception()
    """)
    assert done.stdout == "x" * 5000 + "\n"
    assert "Traceback" not in done.stderr and "script: 2 of 2 calls, 1 failed" in done.stderr


def test_functions_and_classes_of_main_work_with_their_present_globals():
    run_script("""
        import dataclasses, functools, muster
        @dataclasses.dataclass
        class Point:
            x: int
        class Odd(Exception):
            def __init__(self, a, b):
                super().__init__(f"{a} and {b}")
                self.a = a
        @functools.cache
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        def scaled(point): return Point(point.x * SCALE + sum(EXTRA))
        def shifted(x): return x + SCALE
        def fail(): raise Odd(1, 2)
        EXTRA = []
        with muster.Executor(1, local=True) as pool:
            for SCALE in (2, 3):
                assert pool.submit(scaled, Point(5)).result() == Point(5 * SCALE)
                assert pool.submit(shifted, 1).result() == 1 + SCALE
            EXTRA.append(1)
            assert pool.submit(scaled, Point(5)).result() == Point(16)
            assert pool.submit(fib, 80).result() == fib(80)
            assert [f.result() for f in [pool.submit(lambda: n) for n in range(3)]] == [0, 1, 2]
            error = pool.submit(fail).exception()
        assert type(error) is Odd and (str(error), error.a) == ("1 and 2", 1)
        assert "in fail" in str(error.__cause__)
    """)


def test_what_an_initializer_sets_is_seen_by_every_call():
    run_script("""
        import muster, os
        MODEL, STATE, FACTOR = None, {}, 1
        class Settings:
            device = None
        def predict(): return MODEL
        def load(name):
            global MODEL
            MODEL = name * FACTOR
            STATE["loads"] = STATE.get("loads", 0) + 1
            Settings.device = "gpu"
            predict()
        def use(): return predict(), STATE["loads"], FACTOR, Settings.device, os.getpid()
        with muster.Executor(1, local=True, initializer=load, initargs=["net"]) as pool:
            first = pool.submit(use).result()
            FACTOR = 2
            def predict(): return MODEL.upper()
            second = pool.submit(use).result()
        assert first[:4] == ("net", 1, 1, "gpu") and second == ("NET", 1, 2, "gpu", first[4])
    """)


def test_a_call_does_not_see_what_the_one_before_did_to_its_callable(cluster):
    def count(_):
        nonlocal calls
        return (calls := calls + 1)

    seen, calls = [], 0
    with muster.Executor(1) as pool:
        shared = pool.share([])
        assert list(pool.map(lambda x: shared.append(x) or shared, range(2))) == [[0], [1]]
        assert list(pool.map(count, range(3))) == [1, 1, 1]
        assert list(pool.map(lambda x: seen.append(x) or len(seen), range(3))) == [1, 1, 1]


def test_a_function_is_pickled_again_only_if_it_may_have_changed():
    def function():
        return value

    packer = FunctionPacker(Packer(), with_digests=False)
    value = 1, "a"
    first = packer.pack(function)
    assert packer.pack(function) is first
    for value in [], {}.get, types.ModuleType("made_up"):  # noqa: B007
        assert first is not packer.pack(function) is not packer.pack(function)


def test_workers_do_not_share_a_stream_of_random_numbers():
    run_script("""
        import muster
        from random import random, randint
        from numpy.random import rand
        from scipy.stats import norm
        def draw(): return random(), randint(0, 1 << 60), rand(), norm.rvs()
        draws = []
        for _ in range(2):
            with muster.Executor(local=True) as pool:
                draws += pool.submit(draw).result()
        assert len(set(draws)) == 8
    """)


def test_errors_name_the_line_or_the_global_of_the_script():
    run_script("""
        import functools, muster, threading
        LOCK = threading.Lock()
        class Model:
            @functools.cached_property
            def size(self): return 1 / 0
        def locks(): return LOCK
        with muster.Executor(local=True) as pool:
            text = str(pool.submit(lambda: Model().size).exception().__cause__)
            assert __file__ in text and "return 1 / 0" in text, text
            assert "the global LOCK, which locks uses" in str(pool.submit(locks).exception())
    """)


def test_a_callback_may_submit_and_shut_down(cluster):
    more = []
    with muster.Executor() as pool:
        held = pool.submit(hold, "a")
        held.add_done_callback(lambda _: (more.append(pool.submit(abs, -1)), pool.shutdown()))
        Path("a.go").touch()
        wait_until(lambda: more)
    assert more[0].result() == 1


def test_a_reloaded_module_reaches_warm_workers():
    run_script("""
        import importlib, muster, pathlib
        pathlib.Path("helper.py").write_text("def f(): return 1")
        import helper
        with muster.Executor(1, local=True) as pool:
            assert pool.submit(helper.f).result() == 1
            pathlib.Path("helper.py").write_text("def f(): return 22")
            importlib.reload(helper)
            assert pool.submit(helper.f).result() == 22
    """)


def test_no_call_runs_until_the_initializer_has_run_again_after_a_reload():
    run_script("""
        import importlib, muster, pathlib
        source = "import pathlib\\ndef start(): global x; x = pathlib.Path('in').read_text()\\n"
        pathlib.Path("helper.py").write_text(source + "def f(): return x")
        pathlib.Path("in").write_text("a")
        import helper
        with muster.Executor(1, local=True, initializer=helper.start) as pool:
            assert pool.submit(helper.f).result() == "a"
            pathlib.Path("helper.py").write_text(source + "def f(): return x * 2")
            importlib.reload(helper)
            pathlib.Path("in").unlink()
            assert pool.submit(helper.f).exception()
            pathlib.Path("in").write_text("b")
            assert pool.submit(helper.f).result() == "bb"
    """)


def test_max_workers_caps_the_calls_and_cancel_takes_only_those_that_wait(cluster):
    with muster.Executor(1) as pool:
        running, waiting = pool.submit(hold, "a"), pool.submit(hold, "b")
        read_pid("a")
        wait_until(lambda: len(cluster.json("tasks", pool.job_id)) == 2)
        assert not waiting.running() and waiting.cancel() and not running.cancel()
        assert futures.wait([waiting]).done == {waiting}
        rest = [pool.submit(hold, "c") for _ in range(50)]
        pool.shutdown(wait=False, cancel_futures=True)
        futures.wait(rest)
        Path("a.go").touch()
    assert running.result() == "a" and all(each.cancelled() for each in rest)
    assert not Path("b").exists() and not Path("c").exists()


def test_map_keeps_a_window_and_cancels_it_when_its_reader_stops(cluster):
    inputs = itertools.count()
    with muster.Executor() as pool:
        results = pool.map(abs, inputs, buffersize=50)
        assert list(itertools.islice(results, 200)) == list(range(200))
        results.close()
        endless = pool.map(abs, itertools.count(), buffersize=4)
        assert next(endless) == 0
    assert next(inputs) <= 251
    with pytest.raises(RuntimeError, match="shut down in the middle"):
        list(endless)


def test_map_makes_every_call_though_nobody_reads_it(cluster):
    with muster.Executor() as pool:
        pool.map(Path.touch, (Path(str(n)) for n in range(30)), buffersize=4)
        late = pool.map(pow, range(30), itertools.repeat(2), buffersize=4, chunksize=4)
    assert all(Path(str(n)).exists() for n in range(30))
    assert list(late) == [n * n for n in range(30)]


def test_map_over_a_collection_goes_past_its_window_unread(cluster):
    with muster.Executor() as pool:
        results = pool.map(abs, range(10_100))
        wait_until(lambda: cluster.json("status", pool.job_id)["tasks"]["succeeded"] == 10_100)
        assert list(results) == list(range(10_100))


def test_map_raises_in_order_and_times_out(cluster):
    with muster.Executor() as pool:
        results = pool.map(int, ["1", "x", "3"])
        assert next(results) == 1
        with pytest.raises(ValueError, match="'x'"):
            next(results)
        with pytest.raises(futures.TimeoutError):
            next(pool.map(hold, ["a"], timeout=0))
        Path("a.go").touch()


def test_a_worker_is_reused_and_ends_with_its_job_with_all_that_it_started(cluster):
    def start_child():
        return os.getpid(), subprocess.Popen(["sleep", "600"], start_new_session=True).pid

    with muster.Executor(1) as pool:
        worker, child = pool.submit(start_child).result()
        assert pool.submit(os.getpid).result() == worker and is_alive(child)
    wait_until(lambda: not is_alive(worker) and not is_alive(child))


def test_what_cannot_be_pickled_fails_only_its_call(cluster):
    def raise_with_lock():
        raise ValueError("bad", threading.Lock())

    lock = threading.Lock()
    with muster.Executor() as pool:
        with pytest.raises(pickle.PicklingError, match="an argument of id.*lock"):
            pool.submit(id, lock).result()
        with pytest.raises(pickle.PicklingError, match="a variable that it uses.*lock"):
            pool.submit(lambda: lock).result()
        with pytest.raises(pickle.PicklingError, match="what the call returned.*lock"):
            pool.submit(lambda: threading.Lock()).result()
        with pytest.raises(muster.RemoteError, match="ValueError.*bad"):
            pool.submit(raise_with_lock).result()
        assert pool.submit(sys.exit, 3).exception().code == 3
        assert pool.submit(int).result() == 0


def test_a_module_that_the_worker_lacks_is_named():
    run_script("""
        import muster, pathlib
        pathlib.Path("gone.py").write_text("def f(): pass")
        import gone
        pathlib.Path("gone.py").unlink()
        with muster.Executor(local=True) as pool:
            error = pool.submit(gone.f).exception()
            assert pool.submit(int).result() == 0
        assert type(error) is muster.StartFailed and "No module named 'gone'" in str(error), error
    """)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (None, "No such file"),
        (f'exec {sys.executable} -I -S "$@"', "No module named 'muster'"),
        (
            f"exec {sys.executable} -c 'import sys, muster.worker as w; "
            "sys.version_info = (3, 99); w.main()'",
            "has Python 3.99",
        ),
    ],
)
def test_a_python_that_cannot_serve_fails_the_calls_with_the_cause(cluster, program, cause):
    if program:
        Path("python").write_text(f"#!/bin/sh\n{program}\n")
        Path("python").chmod(0o755)
    with muster.Executor(python=Path("python").absolute()) as pool:
        errors = [each.exception() for each in [pool.submit(int) for _ in range(3)]]
    assert all(type(error) is muster.StartFailed and cause in str(error) for error in errors), (
        errors
    )


def test_a_failing_initializer_breaks_the_executor(cluster):
    with muster.Executor(initializer=int, initargs=["x"]) as pool:
        results = pool.map(abs, range(5))
        with pytest.raises(muster.InitializerFailed, match="ValueError") as raised:
            next(results)
        assert isinstance(raised.value.__cause__, ValueError)
        with pytest.raises(futures.BrokenExecutor):
            pool.submit(int)


def test_bad_options_are_refused_before_anything_starts():
    with pytest.raises(TypeError, match="'retry'; did you mean 'retries'"):
        muster.Executor(retry=1)
    with pytest.raises(ValueError, match="^time_limit: 'soon' is not a duration"):
        muster.Executor(time_limit="soon")
    with pytest.raises(ValueError, match="no call could run on this machine"):
        muster.Executor(local=True, cpus=100_000)
    with pytest.raises(muster.Unreachable, match="give local=True"):
        muster.Executor()


def test_only_its_program_adds_to_the_job(cluster):
    with muster.Executor(env={"A": "{} $B"}) as pool:
        refusal = cluster.try_jobclient("add", pool.job_id, ":::", "x")
        assert refusal.returncode == 2 and "tasks are calls" in refusal.stderr
        assert pool.submit(os.getenv, "A").result() == "{} $B"
