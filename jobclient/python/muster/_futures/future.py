"""The future of one call."""

import _thread
import threading
from concurrent.futures import Future, _base
from typing import Any, Protocol

from .._calls.encoding import Call


class Owner(Protocol):
    def cancel(self, future: "CallFuture") -> bool: ...
    def is_running(self, future: "CallFuture") -> bool: ...


class _Condition(_thread.RLock):  # type: ignore[misc]
    """What a future needs of a `threading.Condition`, which would cost as much as a call does."""

    _sleepers: tuple[threading.Lock, ...] = ()

    def wait(self, timeout: float | None = None) -> None:
        gate = threading.Lock()
        gate.acquire()
        self._sleepers += (gate,)
        self.release()
        try:
            gate.acquire(timeout=-1 if timeout is None else max(timeout, 0))
        finally:
            self.acquire()
            self._sleepers = tuple(each for each in self._sleepers if each is not gate)

    def notify_all(self) -> None:
        if self._sleepers:
            gates, self._sleepers = self._sleepers, ()
            for gate in gates:
                gate.release()


class CallFuture(Future[Any]):
    """Only the jobtracker knows whether a call has started, so `cancel` and `running` ask it."""

    job: int | None = None
    task: int | None = None
    unwanted = False
    """If its task is killed, that was asked for."""

    _condition: Any
    _state = _base.PENDING
    _result = _exception = None

    def __init__(self, owner: Owner, call: Call) -> None:
        self._condition = _Condition()
        self._waiters = []
        self._done_callbacks: list[object] = []
        self._owner = owner
        self.call: Call | None = call
        """Until it is on its way to the jobtracker."""

    def cancel(self) -> bool:
        return self.cancelled() if self.done() else self._owner.cancel(self)

    def running(self) -> bool:
        return not self.done() and self._owner.is_running(self)

    def set_cancelled(self) -> bool:
        """Also wakes `wait` and `as_completed`."""
        if not super().cancel():
            return False
        with self._condition:
            if self._state == _base.CANCELLED:
                self.set_running_or_notify_cancel()
        return True

    def fail_in_forked_child(self, error: BaseException) -> None:
        """Runs no callback. Its lock may be held by a thread that the child does not have."""
        self._condition = _Condition()
        if not self.done():
            self._exception, self._state = error, _base.FINISHED
