"""Sends calls to the jobtracker, on a thread of its own, as many at once as have piled up."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from .. import _native
from .._calls.encoding import Call
from .._calls.packing import File, Packer
from .._cluster.waiting import on_own_thread, start_thread
from .follower import Follower
from .future import CallFuture

_MOST_WAITING_CALLS = 20_000
_MOST_WAITING_BYTES = 64 << 20
_MOST_CALLS_IN_ADD = 5000
_MOST_BYTES_IN_ADD = 1 << 20


def upload(connection: _native.Connection, packer: Packer, files: Sequence[File]) -> None:
    for file in files:
        if file.data is not None:
            connection.put_file(file.sha256, file.data)
            packer.note_sent(file)


class Outbox:
    """Each future goes to the follower, to `on_cancelled` or to `on_error`."""

    def __init__(
        self,
        connection: _native.Connection,
        packer: Packer,
        follower: Follower,
        on_cancelled: Callable[[list[CallFuture]], None],
        on_error: Callable[[list[CallFuture], Exception], None],
    ) -> None:
        self._connection = connection
        self._packer = packer
        self._follower = follower
        self._on_cancelled = on_cancelled
        self._on_error = on_error
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._waiting: deque[CallFuture] = deque()
        self._waiting_files: set[str] = set()
        self._waiting_bytes = 0
        self._to_cancel: list[int] = []
        self._busy = False
        self._stopped = False
        self._last_act: Callable[[], None] | None = None
        self.tasks = 0
        """How many the job has, or is about to. It has no other source, so they count from 1."""
        start_thread("outbox", self._run)

    def put(self, future: CallFuture, call: Call, may_wait: bool) -> None:
        with self._lock:
            while may_wait and self._is_full() and not on_own_thread():
                self._changed.wait()
            if not self._waiting and not self._busy:
                self._changed.notify_all()
            self._waiting.append(future)
            self._waiting_bytes += len(call.data)
            for file in call.files:
                if file.data is not None and file.name not in self._waiting_files:
                    self._waiting_files.add(file.name)
                    self._waiting_bytes += file.size

    def withhold(self, future: CallFuture) -> bool:
        """Returns whether the call will not be sent. If it has been, the future has its `task`."""
        with self._changed:
            future.unwanted = True
            return future.task is None

    def cancel_later(self, tasks: list[int]) -> None:
        with self._changed:
            self._to_cancel += tasks
            self._changed.notify_all()

    def flush(self, timeout: float | None = None) -> None:
        """Waits until the jobtracker has all that was put."""
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._is_idle(), timeout)

    def stop(self, then: Callable[[], None] | None = None) -> None:
        """The thread's last act is `then`. While a program exits, it can start no other."""
        with self._changed:
            self._stopped = True
            self._last_act = self._last_act or then
            self._changed.notify_all()

    def _is_full(self) -> bool:
        too_many = len(self._waiting) >= _MOST_WAITING_CALLS
        return not self._stopped and (too_many or self._waiting_bytes >= _MOST_WAITING_BYTES)

    def _note_room(self) -> None:
        if not self._waiting:
            self._waiting_bytes = 0
            self._waiting_files.clear()
        self._changed.notify_all()

    def _is_idle(self) -> bool:
        return not (self._waiting or self._to_cancel or self._busy)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._stopped or not self._is_idle())
                if self._stopped:
                    break
                self._busy = True
                to_cancel, self._to_cancel = self._to_cancel, []
                futures, calls, unwanted = self._take_some()
                self._note_room()
            self._on_cancelled(unwanted)
            self._send(futures, calls, to_cancel)
            del futures, calls, unwanted
        if self._last_act:
            self._last_act()

    def _take_some(self) -> tuple[list[CallFuture], list[Call], list[CallFuture]]:
        futures: list[CallFuture] = []
        calls, unwanted, size = [], [], 0
        while self._waiting and len(futures) < _MOST_CALLS_IN_ADD and size < _MOST_BYTES_IN_ADD:
            future = self._waiting.popleft()
            call, future.call = future.call, None
            assert call is not None
            self._waiting_bytes -= len(call.data)
            if future.unwanted:
                unwanted.append(future)
                continue
            self.tasks += 1
            future.job, future.task = self._follower.job, self.tasks
            futures.append(future)
            calls.append(call)
            size += len(call.data)
        return futures, calls, unwanted

    def _send(self, futures: list[CallFuture], calls: list[Call], to_cancel: list[int]) -> None:
        job = self._follower.job
        self._follower.expect(futures)  # An end may come before the reply to the add.
        try:
            if to_cancel:
                self._connection.cancel_tasks(job, to_cancel)
            if not calls:
                return
            upload(self._connection, self._packer, [file for call in calls for file in call.files])
            items = [(c.name, c.key, c.data, [*map(File.describe, c.files)]) for c in calls]
            if self._connection.add_calls(job, items) != futures[0].task:
                raise RuntimeError(f"another program has added to job {job}")
        except Exception as error:
            with self._changed:
                rest = list(self._waiting)
                self._waiting.clear()
                self._note_room()
            self._on_error(self._follower.take(future.task for future in futures) + rest, error)
