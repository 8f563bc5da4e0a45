"""`muster.Executor`."""

import concurrent.futures
import contextlib
import functools
import itertools
import os
import pickle
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ._calls.encoding import Encoder
from ._calls.functions import Function, name_of
from ._calls.packing import Shared
from ._cluster.cluster import Cluster, Location, PathLike, kept_folder
from ._cluster.options import make_draft, variables_of
from ._cluster.waiting import interruptibly, on_own_thread, start_from_collector
from ._futures.earlier_runs import KEY_FIELDS
from ._futures.future import CallFuture
from ._futures.mapping import Mapping
from ._futures.outbox import upload
from ._futures.progress import Progress
from ._futures.session import Session

__all__ = ["Executor"]

P = ParamSpec("P")
T = TypeVar("T")

_OPTIONS = frozenset(
    "name cpus memory gpus resource require priority max_running hold time_limit retries "
    "retry_delay max_failures max_lost speculate cwd env export after after_any "
    "pin on not_on begin".split()
)


class Executor(concurrent.futures.Executor):
    """Runs each call as a task of one job, in worker processes that stay from call to call.

    Args:
        max_workers: How many calls run at once, at most.
        local: Start a private cluster on this machine. Otherwise `dir`, `access` and `address` find
            one, as the options of `jobclient` do.
        name: The calls outlive the program, and a later executor of this name picks them up.
        initializer: Each worker first calls it with `initargs`.
        python: The workers' interpreter, if it is not at the path of this one.
        progress: Show how far the calls are.
        echo: Print here what each call has printed, when it ends. By default only with `local`.
        **options: Those of `jobclient submit`, for each call: `cpus=2`, `memory="auto"`, `gpus=1`,
            `time_limit="1h"`, `retries=1` and so on.
    """

    def __init__(
        self,
        max_workers: int | None = None,
        *,
        local: bool = False,
        name: str | None = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[object] = (),
        python: PathLike | None = None,
        progress: bool = False,
        echo: bool | None = None,
        dir: PathLike | None = None,
        access: PathLike | None = None,
        address: str | None = None,
        **options: object,
    ) -> None:
        location = Location.of(dir, access, address)
        if local and any(location):
            raise ValueError("local=True starts its own cluster; leave out dir, access and address")
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        if initializer is not None and not callable(initializer):
            raise TypeError("initializer must be a callable")
        options.pop("mp_context", None)  # Workers are always fresh processes.
        job_name = _program_name() if name is None else name
        variables = variables_of(options)
        options = {"max_running": max_workers, **options, "name": job_name, "env": None}
        command = [
            os.fspath(python or sys.executable),
            *["-O"] * sys.flags.optimize,
            "-m",
            "muster.worker",
        ]
        draft = make_draft(options, _OPTIONS, command, lambda path: ("", 0))
        draft.add_variables(variables)

        self._encoder = Encoder(with_keys=name is not None)
        surroundings = os.path.realpath(draft.cwd), sorted(variables), python and os.fspath(python)
        files = self._encoder.setup(python is None, initializer, tuple(initargs), surroundings)
        described = [file.describe() for file in files]
        draft.open_for_calls(KEY_FIELDS if name else [], described, not local, name is None)

        if local:
            cpus = max_workers and max_workers * draft.cpus
            cluster = Cluster.start_local(cpus, draft.wants_gpus, kept_folder(name) if name else "")
        else:
            cluster = Cluster(location)
        with contextlib.ExitStack() as undo:
            undo.callback(cluster.close)
            packer = self._encoder.packer
            session = interruptibly(Session, cluster, packer, name, local if echo is None else echo)
            undo.callback(session.forget_earlier_runs)
            interruptibly(upload, cluster.connection, packer, files)
            job, warning = interruptibly(cluster.connection.submit, draft)
            if warning and local:
                raise ValueError(f"no call could run on this machine: {warning}")
            session.start(job)
            undo.pop_all()

        self._session = session
        self._has_name = name is not None
        self._progress = Progress(job_name, session.counts, session.ended) if progress else None
        self._mappings: set[Mapping] = set()
        _open[session] = self._mappings
        close = functools.partial(_close, session)
        weakref.finalize(self, start_from_collector, close).atexit = False
        if warning:
            warnings.warn(f"job {job}: {warning}", stacklevel=2)

    @property
    def job_id(self) -> int:
        """The job that `jobclient tasks`, `logs` and `why` show the calls under."""
        return self._session.job

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Pickles the call now, so a later change to an argument does not reach it."""
        self._session.check_open()
        try:
            return self._session.submit(
                self._encoder.call(self._encoder.function(fn), args, kwargs)
            )
        except pickle.PicklingError as error:
            return _failed(error)

    def map(
        self,
        fn: Callable[..., T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[T]:
        """Gives the results in order. Up to `buffersize` tasks, or 10,000, run ahead of them.

        With `chunksize`, a task makes that many calls.
        """
        if chunksize < 1 or (buffersize is not None and buffersize < 1):
            raise ValueError("chunksize and buffersize must be at least 1")
        session = self._session
        session.check_open()
        inputs: Iterator[Any] = zip(*(_snapshot(each) for each in iterables), strict=False)
        function = self._encoder.function(fn if chunksize == 1 else _Chunked(fn))
        if chunksize > 1:
            inputs = ((chunk,) for chunk in _chunks(inputs, chunksize))
        sizes = [len(each) for each in iterables if isinstance(each, Sized)]
        are_collections = len(sizes) == len(iterables)
        if sizes and are_collections:
            inputs = _announced(session, inputs, -(-min(sizes) // chunksize))

        submit = functools.partial(_submit_packed, session, self._encoder, function)
        mapping = Mapping(submit, _canceller(session), inputs, buffersize)
        results = mapping.results(timeout, keeps_alive=self)
        self._mappings.difference_update(
            [each for each in list(self._mappings) if not each.has_more]
        )
        if mapping.has_more:
            self._mappings.add(mapping)
            if are_collections and buffersize is None:
                mapping.go_on_unread()
        return results if chunksize == 1 else (value for chunk in results for value in chunk)

    def share(self, value: T) -> Shared[T]:
        """Pickles a large value once. Calls that are given the result get it as it is now."""
        return self._encoder.share(value)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        wait = wait and not on_own_thread()  # A callback would wait for itself.
        try:
            _close(self._session, cancel_futures)
            if wait:
                self._session.ended.wait()
        except KeyboardInterrupt:
            self._session.abandon()
            raise
        if wait and self._progress and _open.pop(self._session, None) is not None:
            self._progress.wait()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None and issubclass(kind, KeyboardInterrupt):
            self._session.abandon()
        self.shutdown()


class _Chunked:
    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function
        self.__name__ = name_of(function)

    def __call__(self, chunk: list[tuple[object, ...]]) -> list[object]:
        return [self.function(*arguments) for arguments in chunk]


def _chunks(inputs: Iterator[T], size: int) -> Iterator[list[T]]:
    return iter(lambda: list(itertools.islice(inputs, size)), [])


def _snapshot(inputs: Iterable[T]) -> Iterable[T]:
    """The caller may change a list while the window moves over it."""
    return list(inputs) if type(inputs) in (list, set, dict) else inputs


def _announced(session: Session, inputs: Iterator[T], count: int) -> Iterator[T]:
    session.counts.promised += count
    try:
        for arguments in inputs:
            count -= 1
            session.counts.promised -= 1
            yield arguments
    finally:
        session.counts.promised -= count


def _submit_packed(
    session: Session, encoder: Encoder, function: Function, arguments: tuple[object, ...]
) -> Future[Any]:
    try:
        return session.submit(encoder.call(function, arguments, {}))
    except pickle.PicklingError as error:
        return _failed(error)


def _canceller(session: Session) -> Callable[[list[Future[Any]]], None]:
    return lambda all: session.cancel_later([each for each in all if isinstance(each, CallFuture)])


def _failed(error: BaseException) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_exception(error)
    return future


def _program_name() -> str:
    stem = Path(getattr(sys.modules["__main__"], "__file__", "")).stem
    return stem if stem.isidentifier() and stem not in ("last", "__main__") else "python"


# The executors that have not ended, each with its maps that have calls left to submit.
_open: weakref.WeakKeyDictionary[Session, set[Mapping]] = weakref.WeakKeyDictionary()


def _close(session: Session, cancel_futures: bool = False) -> None:
    mappings = _open.get(session, set())
    while mappings:
        mapping = mappings.pop()
        mapping.give_up(CancelledError()) if cancel_futures else mapping.submit_rest()
    session.close(cancel_futures)


def _at_exit() -> None:
    """As with any executor, a program waits for its calls, unless they go on without it."""
    has_failed = hasattr(sys, "last_value") or hasattr(sys, "ps1")
    try:
        for session in [] if has_failed else list(_open):
            _close(session)
            session.flush() if session.outlives_program else session.ended.wait()
    finally:
        for session in list(_open):
            session.abandon()


def _after_fork() -> None:
    for session in list(_open):
        session.disown_in_forked_child()
    _open.clear()


threading._register_atexit(_at_exit)  # type: ignore[attr-defined]
os.register_at_fork(after_in_child=_after_fork)
