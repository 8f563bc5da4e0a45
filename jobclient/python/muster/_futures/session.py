"""One executor's job, from its submit to its end, and the futures of its calls.

    submit -> EarlierRuns -> a stored result, or that of a call which still runs
       |          | it failed
       +------> Outbox -> the jobtracker -> Follower -> the future

It is apart from the Executor, so that its threads do not keep that alive.
"""

import contextlib
import json
import pickle
import sys
import threading
from concurrent.futures import InvalidStateError
from concurrent.futures import TimeoutError as RequestTimeout

from .. import _native
from .._calls.encoding import Call
from .._calls.packing import Packer
from .._cluster.cluster import Cluster
from .._cluster.waiting import interruptibly, start_thread
from ..errors import BrokenExecutor, InitializerFailed, MusterError
from .earlier_runs import EarlierRuns
from .failures import error_for, read_failure
from .follower import Ends, Follower
from .future import CallFuture
from .outbox import Outbox
from .progress import Counts

_PATIENCE_SECONDS = 5.0
_CANCEL_PERIOD_SECONDS = 0.5


class Session:
    """Any thread may call it."""

    def __init__(self, cluster: Cluster, packer: Packer, name: str | None, echoes: bool) -> None:
        self.cluster = cluster
        self.counts = Counts()
        self.ended = threading.Event()
        self.outlives_program = name is not None and not cluster.is_local
        self._packer = packer
        self._echoes = echoes
        self._lock = threading.Lock()
        self._unfinished: set[CallFuture] = set()
        self._closing = False
        self._ending = False
        self._broken: BaseException | None = None
        self._earlier = EarlierRuns(cluster, name, self._deliver, self._repeat) if name else None

    def start(self, job: int) -> None:
        self.job = job
        connection = self.cluster.connection
        self._guard = self.cluster.guard(job, kills=not self.outlives_program)
        self._follower = Follower(connection, job, self._deliver, self._break)
        self._outbox = Outbox(connection, self._packer, self._follower, self._drop, self._break)

    def check_open(self) -> None:
        if self._broken is not None:
            raise BrokenExecutor(str(self._broken)) from self._broken
        if self._closing:
            raise RuntimeError("cannot schedule new futures after shutdown")

    def submit(self, call: Call) -> CallFuture:
        future = CallFuture(self, call)
        with self._lock:
            self.check_open()
            self._unfinished.add(future)
            self.counts.submitted += 1
        if not (self._earlier and call.key and self._earlier.join(future, call.key)):
            try:
                self._outbox.put(future, call, may_wait=True)
            except BaseException:  # Ctrl-C, while the outbox was full.
                self._drop([future])
                raise
        return future

    # Cancelling. A call that a tasktracker has counts as running.

    def cancel(self, future: CallFuture) -> bool:
        if self._outbox.withhold(future):
            return future.set_cancelled()
        if future.job == self.job:
            with contextlib.suppress(MusterError, RequestTimeout):
                if interruptibly(self._cancel_task, future.task, timeout=_PATIENCE_SECONDS):
                    return future.set_cancelled()
        future.unwanted = False
        return future.cancelled()

    def _cancel_task(self, task: int) -> bool:
        self._outbox.flush()
        self.cluster.connection.cancel_tasks(self.job, [task])
        return self.cluster.connection.read_calls(self.job, task, 1).calls[0].state == "killed"

    def cancel_later(self, futures: list[CallFuture]) -> None:
        """Does not wait to learn which of them have started."""
        sent = [each for each in futures if not each.done() and not self._outbox.withhold(each)]
        self._outbox.cancel_later([each.task or 0 for each in sent if each.job == self.job])

    def is_running(self, future: CallFuture) -> bool:
        if future.job is None or future.task is None:
            return False
        with contextlib.suppress(MusterError, RequestTimeout):
            read = self.cluster.connection.read_calls
            page = interruptibly(read, future.job, future.task, 1, timeout=_PATIENCE_SECONDS)
            return any(call.state != "pending" for call in page.calls) and not future.done()
        return False

    def _keep_cancelling(self) -> None:
        """A tasktracker may give back a call that it has not started."""
        with contextlib.suppress(MusterError):
            self._outbox.flush()
            while not self._ending:
                self.cluster.kill(self.job, only_waiting=True)
                self.ended.wait(_CANCEL_PERIOD_SECONDS)

    # Outcomes.

    def _repeat(self, futures: list[CallFuture]) -> None:
        for future in futures:
            assert future.call is not None
            future.job = future.task = None
            self._outbox.put(future, future.call, may_wait=False)

    def _deliver(self, ends: Ends) -> None:
        for future, call in ends:
            future.call = None
            try:
                self._resolve(future, call)
            except BaseException as error:  # Loading a result runs the user's code.
                self._fail(future, error)
        self._forget([future for future, _ in ends])

    def _resolve(self, future: CallFuture, call: _native.CallState) -> None:
        job, state = future.job or 0, call.state
        if state == "killed" and future.unwanted:
            future.set_cancelled()
            return
        result = call.result
        if result is None:
            result = self.cluster.connection.read_result(job, call.task)
        failure = read_failure(result) if state == "failed" else None
        if self._echoes and job == self.job:
            self._echo(call, failure.traceback if failure else "")
        if state == "succeeded":
            future.set_result(pickle.loads(result))
            return
        error = error_for(job, json.loads(call.to_json()), failure)
        if isinstance(error, InitializerFailed):
            self._break_all(error)
        self._fail(future, error)

    def _echo(self, call: _native.CallState, traceback: str) -> None:
        for data, stream in (call.stdout, sys.stdout), (call.stderr, sys.stderr):
            if data is None:
                data = self.cluster.connection.read_output(
                    self.job, call.task, stream is sys.stderr
                )
            if text := data.decode(errors="replace").removesuffix(traceback):
                with contextlib.suppress(OSError, ValueError):
                    print(text, end="", file=stream, flush=True)

    def _fail(self, future: CallFuture, error: BaseException) -> None:
        with contextlib.suppress(InvalidStateError):
            future.set_exception(error)
            self.counts.failed += 1

    def _drop(self, futures: list[CallFuture]) -> None:
        for future in futures:
            future.set_cancelled()
        self._forget(futures)

    def _break(self, futures: list[CallFuture], cause: BaseException) -> None:
        error = cause
        if not isinstance(cause, BrokenExecutor):
            error = BrokenExecutor(f"job {self.job} cannot go on: {cause}")
            error.__cause__ = cause
        self._broken = self._broken or error
        for future in futures:
            self._fail(future, error)
        self._forget(futures)

    def _break_all(self, error: InitializerFailed) -> None:
        """Every further call would start a worker, and fail in the same way."""
        if self._broken is None:
            self._broken = error
            self.cluster.kill(self.job)
            with self._lock:
                futures = list(self._unfinished)
            self._follower.take_all()
            self._break(futures, error)

    def _forget(self, futures: list[CallFuture]) -> None:
        with self._lock:
            self._unfinished.difference_update(futures)
            self.counts.ended = self.counts.submitted - len(self._unfinished)
        self._end_if_done()

    # The end.

    def close(self, cancel_futures: bool = False) -> None:
        """Takes no more calls. `ended` is set once all have finished."""
        with self._lock:
            self._closing = True
            futures = list(self._unfinished) if cancel_futures else []
        for future in futures:
            if self._outbox.withhold(future):
                future.set_cancelled()
        if futures:
            start_thread("cancel", self._keep_cancelling)
        self._end_if_done()

    def _end_if_done(self) -> None:
        with self._lock:
            if not self._closing or self._unfinished or self._ending:
                return
            self._ending = True
        self._outbox.stop(then=self._end)

    def _end(self) -> None:
        try:
            self.cluster.connection.close_job(self.job)
            if self._outbox.tasks == 0:
                self.cluster.connection.forget_job(self.job)
            if self._guard:
                self._guard.release()
        except MusterError:
            pass  # The guard tries too, and then the lease runs out.
        finally:
            self._stop()

    def abandon(self) -> None:
        """Ends now. The calls are killed, unless they are to outlive the program."""
        with self._lock:
            if self.ended.is_set():
                return
            self._closing = self._ending = True
        try:
            if self.outlives_program:
                self._outbox.flush(_PATIENCE_SECONDS)
        finally:
            with self._lock:
                futures = list(self._unfinished)
            self._drop(futures)
            self._stop()

    def flush(self) -> None:
        self._outbox.flush()

    def forget_earlier_runs(self) -> None:
        if self._earlier:
            self._earlier.stop()

    def _stop(self) -> None:
        self._outbox.stop()
        self._follower.stop()
        self.forget_earlier_runs()
        if self._guard:
            self._guard.act(timeout=1)
        self.cluster.close()
        self.ended.set()

    def disown_in_forked_child(self) -> None:
        self._lock = threading.Lock()
        self._broken = BrokenExecutor(
            "this executor belongs to the process that forked this one; make a new one here"
        )
        self._closing = self._ending = True
        for future in self._unfinished:
            future.fail_in_forked_child(self._broken)
        self._unfinished = set()
        self.ended = threading.Event()
        self.ended.set()
