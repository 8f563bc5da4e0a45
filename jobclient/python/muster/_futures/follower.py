"""Waits for the tasks of one job to end, on a thread of its own."""

import threading
from collections.abc import Callable, Iterable
from typing import TypeAlias

from .. import _native
from .._cluster.waiting import start_thread
from .future import CallFuture

_POLL_SECONDS = 10
_PAUSE_SECONDS = 0.05

Ends: TypeAlias = list[tuple[CallFuture, _native.CallState]]


class Follower:
    """Each future that it expects goes once to `on_ends` or `on_error`, unless it is taken back."""

    def __init__(
        self,
        connection: _native.Connection,
        job: int,
        on_ends: Callable[[Ends], None],
        on_error: Callable[[list[CallFuture], Exception], None],
    ) -> None:
        self.job = job
        self.expected: dict[int, CallFuture] = {}
        self._connection = connection
        self._on_ends = on_ends
        self._on_error = on_error
        self._wake = threading.Event()
        self._stopped = False
        start_thread("follower", self._run)

    def expect(self, futures: Iterable[CallFuture]) -> None:
        """Each has its `task`. An end that has been read already does not come again."""
        for future in futures:
            assert future.task is not None
            self.expected[future.task] = future
        self._wake.set()

    def take(self, tasks: Iterable[int | None]) -> list[CallFuture]:
        return [future for task in tasks if (future := self.expected.pop(task or 0, None))]

    def take_all(self) -> list[CallFuture]:
        return self.take(list(self.expected))

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _run(self) -> None:
        cursor = _native.Cursor(self.job)
        while True:
            self._wake.clear()
            if self._stopped:
                return
            if not self.expected:
                self._wake.wait()
                continue
            try:
                self._hand_over(self._connection.follow_calls(cursor, _POLL_SECONDS))
            except Exception as error:
                self._on_error(self.take_all(), error)
            if cursor.finished:
                self._wake.wait(_PAUSE_SECONDS)  # What is still expected is being taken back.

    def _hand_over(self, calls: list[_native.CallState]) -> None:
        pop = self.expected.pop
        self._on_ends([(future, call) for call in calls if (future := pop(call.task, None))])
