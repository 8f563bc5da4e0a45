"""The future of one call."""

import threading
from concurrent.futures import Future, _base
from typing import Any, Protocol

from .._calls.encoding import Call


class Owner(Protocol):
    def cancel(self, future: "CallFuture") -> bool: ...
    def is_running(self, future: "CallFuture") -> bool: ...


class CallFuture(Future[Any]):
    """Only the jobtracker knows whether a call has started, so `cancel` and `running` ask it."""

    def __init__(self, owner: Owner, call: Call) -> None:
        super().__init__()
        self._owner = owner
        self.call: Call | None = call
        """Until it is on its way to the jobtracker."""
        self.job: int | None = None
        self.task: int | None = None
        self.unwanted = False
        """If its task is killed, that was asked for."""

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
        self._condition = threading.Condition()
        if not self.done():
            self._exception, self._state = error, _base.FINISHED
