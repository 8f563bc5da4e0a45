"""`Executor.map`. It keeps a window of calls ahead of its reader, so any number take little memory.

Yet every call is made, as with any executor, also if nobody reads the results.
"""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any

from .._cluster.waiting import on_own_thread, start_from_collector, start_thread

_WINDOW = 10_000


class Mapping:
    def __init__(
        self,
        submit: Callable[[Any], Future[Any]],
        cancel: Callable[[list[Future[Any]]], None],
        inputs: Iterator[Any],
        window: int | None,
    ) -> None:
        self._submit = submit
        self._cancel = cancel
        self._inputs: Iterator[Any] | None = inputs
        self._window = window or _WINDOW
        self._reader_sets_pace = window is not None
        self._lock = threading.RLock()
        self._futures: deque[Future[Any]] = deque()
        self._reader: Callable[[], object] = lambda: self
        self._is_read = False
        while len(self._futures) < self._window and self._submit_next():
            pass

    @property
    def has_more(self) -> bool:
        return self._inputs is not None

    def results(self, timeout: float | None, keeps_alive: object) -> Iterator[Any]:
        deadline = None if timeout is None else time.monotonic() + timeout
        reader = self._read(deadline, keeps_alive)
        self._reader = weakref.ref(reader)
        return reader

    def go_on_unread(self) -> None:
        """Until the results are read, another thread iterates the inputs and submits the rest."""

        if self.has_more:
            start_thread("map", lambda: self._submit_ahead(lambda: self._is_read))

    def submit_rest(self) -> None:
        if self._is_read and self._reader_sets_pace:  # Its inputs may have no end.
            return self.give_up(
                RuntimeError("the executor was shut down in the middle of this map")
            )
        if not on_own_thread():
            return self._submit_ahead(lambda: False)
        while self._submit_or_note():  # A callback cannot wait for results.
            pass

    def _submit_ahead(self, should_stop: Callable[[], bool]) -> None:
        ahead = self._futures.copy()
        while self.has_more and not should_stop():
            if len(ahead) >= self._window:
                wait([ahead.popleft()])
            if future := self._submit_or_note():
                ahead.append(future)
            self._drop_unreadable()

    def give_up(self, error: BaseException) -> None:
        """The reader gets `error` in place of the calls that have not been submitted."""
        with self._lock:
            if self._inputs is not None:
                self._inputs = None
                failed: Future[Any] = Future()
                failed.set_exception(error)
                self._futures.append(failed)

    def _submit_next(self) -> Future[Any] | None:
        with self._lock:
            for arguments in self._inputs or ():
                self._futures.append(future := self._submit(arguments))
                return future
            self._inputs = None
            return None

    def _submit_or_note(self) -> Future[Any] | None:
        try:
            return self._submit_next()
        except Exception as error:
            self.give_up(error)
            return None

    def _drop_unreadable(self) -> None:
        with self._lock:
            while self._reader() is None and len(self._futures) > 1 and self._futures[0].done():
                self._futures.popleft()

    def _read(self, deadline: float | None, _keeps_alive: object) -> Iterator[Any]:
        self._is_read = True
        futures = self._futures
        try:
            while futures:
                if self._inputs is not None and len(futures) <= self._window:
                    self._submit_or_note()
                value = [futures[0].result(deadline and deadline - time.monotonic())]
                futures.popleft()
                yield value.pop()
        finally:
            # The collector may run this on a thread that holds any lock, so it takes none.
            self._inputs = None
            rest = list(futures.copy())
            futures.clear()
            if rest:
                start_from_collector(lambda: self._cancel(rest))
