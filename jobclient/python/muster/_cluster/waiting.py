"""The C++ client waits for up to ten minutes for a jobtracker that is away, and sees no signal."""

import _thread
import contextlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class _OwnThread(threading.Thread):
    pass


def on_own_thread() -> bool:
    """Whether the caller, such as a future's callback, runs on a thread of `start_thread`."""
    return isinstance(threading.current_thread(), _OwnThread)


def start_thread(name: str, target: Callable[[], object]) -> threading.Thread:
    """It does not keep the program from ending."""
    thread = _OwnThread(target=target, name=f"muster-{name}", daemon=True)
    thread.start()
    return thread


def start_from_collector(target: Callable[[], object]) -> None:
    """Takes no lock that its caller may hold, as `threading` would.

    It waits until the thread runs. Before Python 3.11.6, one that begins only while the interpreter
    is torn down crashes the process.
    """
    if sys.is_finalizing():
        return
    started = _thread.allocate_lock()

    def run() -> None:
        started.release()
        target()

    started.acquire()
    with contextlib.suppress(RuntimeError):  # The program is exiting.
        _thread.start_new_thread(run, ())
        started.acquire()


def interruptibly(work: Callable[..., T], *arguments: Any, timeout: float | None = None) -> T:
    """Runs `work` on another thread, so that Ctrl-C ends the wait for it."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    start_thread("request", run)
    return outcome.result(timeout)
