"""The calls of the earlier jobs that have an executor's name."""

import contextlib
import queue
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator

from .. import _native
from .._cluster.cluster import Cluster
from .._cluster.waiting import start_thread
from ..errors import NotFound
from .follower import Ends, Follower
from .future import CallFuture

KEY_FIELDS = ["function", "key"]
_PAGE = 1000
_UNFINISHED = ("pending", "running")


class EarlierRuns:
    """A future that it has joined gets the result of the earlier call, or else goes to `repeat`.

    Each earlier call serves one future, so equal calls in one run stay as many calls.
    """

    def __init__(
        self,
        cluster: Cluster,
        name: str,
        deliver: Callable[[Ends], None],
        repeat: Callable[[list[CallFuture]], None],
    ) -> None:
        """Reads the key of every call that has succeeded or has not ended."""
        self._cluster = cluster
        self._deliver = deliver
        self._repeat = repeat
        self._lock = threading.Lock()
        self._places: dict[str, list[tuple[int, int]]] = {}
        self._followers: dict[int, Follower] = {}
        self._joined: queue.SimpleQueue[CallFuture | None] = queue.SimpleQueue()
        for job in cluster.connection.find_jobs(name):
            with contextlib.suppress(NotFound):
                self._read_job(job)
        for places in self._places.values():
            places.reverse()
        start_thread("earlier", self._run)

    def join(self, future: CallFuture, key: str) -> bool:
        with self._lock:
            places = self._places.get(key)
            if not places:
                return False
            future.job, future.task = places.pop()
            if not places:
                del self._places[key]
        self._joined.put(future)
        return True

    def stop(self) -> None:
        self._joined.put(None)
        self._places = {}
        for follower in self._followers.values():
            follower.stop()

    def _read_job(self, job: int) -> None:
        connection = self._cluster.connection
        if connection.read_calls(job, 0, 1).fields != KEY_FIELDS:
            return
        status = self._cluster.status(job)
        if status["state"] in _UNFINISHED:
            if self._cluster.is_local:
                self._cluster.kill(job, grace=0)  # Its calls ended with its cluster.
            elif not status["open"]:
                # Its program has ended. This run submits what it still wants, with its own options.
                self._cluster.kill(job, only_waiting=True)
            self._followers[job] = Follower(connection, job, self._on_ends, self._on_error)
        for call in self._calls_of(job):
            if call.state == "succeeded" or (call.state in _UNFINISHED and job in self._followers):
                self._places.setdefault(call.key, []).append((job, call.task))

    def _calls_of(self, job: int) -> Iterator[_native.CallState]:
        first, more = 0, True
        while more:
            page = self._cluster.connection.read_calls(job, first, _PAGE)
            for call in page.calls:
                yield call
                first = call.task + 1
            more = page.more

    def _run(self) -> None:
        while True:
            by_job: defaultdict[int, dict[int, CallFuture]] = defaultdict(dict)
            while not by_job or not self._joined.empty():
                if (future := self._joined.get()) is None:
                    return
                by_job[future.job or 0][future.task or 0] = future
            for job, futures in by_job.items():
                self._look_up(job, futures)

    def _look_up(self, job: int, futures: dict[int, CallFuture]) -> None:
        """Whichever sees an end first, this or the job's follower, takes the future."""
        tasks = sorted(futures, reverse=True)
        if follower := self._followers.get(job):
            follower.expect(futures.values())
        owned = follower.expected if follower else futures
        try:
            while tasks:
                count = min(tasks[0] - tasks[-1] + 1, _PAGE)
                calls = self._cluster.connection.read_calls(job, tasks[-1], count).calls
                while tasks and tasks[-1] <= calls[-1].task:
                    tasks.pop()
                ended = [call for call in calls if call.state not in _UNFINISHED]
                self._on_ends([(f, call) for call in ended if (f := owned.pop(call.task, None))])
        except Exception as error:
            self._on_error([f for task in tasks if (f := owned.pop(task, None))], error)

    def _on_ends(self, ends: Ends) -> None:
        self._repeat([future for future, call in ends if call.state != "succeeded"])
        self._deliver([(future, call) for future, call in ends if call.state == "succeeded"])

    def _on_error(self, futures: list[CallFuture], _: Exception) -> None:
        """The job may have been forgotten. If the cluster is gone, the repeats will say so."""
        self._repeat(futures)
