"""Shows how far an executor's calls are: a line in a terminal, or a bar in a notebook."""

import html
import shutil
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from .._cluster.waiting import start_thread

_PERIOD_SECONDS = 0.25
_LOG_PERIOD_SECONDS = 30.0
_BAR_WIDTH = 20


@dataclass
class Counts:
    submitted: int = 0
    ended: int = 0
    failed: int = 0
    promised: int = 0
    """Calls of a `map` that are known to come, and have not been submitted."""

    @property
    def total(self) -> int:
        return self.submitted + self.promised


class Progress:
    """Draws on a thread of its own, until `ended` is set."""

    def __init__(self, name: str, counts: Counts, ended: threading.Event) -> None:
        self._name = name
        self._counts = counts
        self._ended = ended
        self._started = self._logged = time.monotonic()
        self._started_at = 0
        self._draw = self._in_notebook() or (
            self._in_terminal if sys.stderr.isatty() else self._in_log
        )
        self._thread = start_thread("progress", self._run)

    def wait(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        shown = 0, 0
        while True:
            is_last = self._ended.wait(_PERIOD_SECONDS)
            ended, total = self._counts.ended, self._counts.total
            if shown[0] == shown[1] and total > shown[1]:
                self._started, self._started_at = time.monotonic() - _PERIOD_SECONDS, shown[0]
            if ended < total or (ended, total) != shown:
                self._draw(ended, total, self._describe(ended, total))
            shown = ended, total
            if is_last:
                return

    def _describe(self, ended: int, total: int) -> str:
        text = f"{self._name}: {ended:,} of {total:,} calls"
        if self._counts.failed:
            text += f", {self._counts.failed:,} failed"
        elapsed = time.monotonic() - self._started
        if ended == total:
            return f"{text}, in {timedelta(seconds=round(elapsed))}"
        if ended == self._started_at:
            return text
        left = (total - ended) * elapsed / (ended - self._started_at)
        return f"{text}, {timedelta(seconds=round(left))} left"

    def _in_terminal(self, ended: int, total: int, text: str) -> None:
        filled = _BAR_WIDTH * ended // total
        line = f"[{'#' * filled:{_BAR_WIDTH}}] {text}"[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line}\x1b[K", end="\n" if ended == total else "", file=sys.stderr, flush=True)

    def _in_log(self, ended: int, total: int, text: str) -> None:
        if ended == total or time.monotonic() - self._logged >= _LOG_PERIOD_SECONDS:
            self._logged = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def _in_notebook(self) -> Callable[[int, int, str], None] | None:
        ipython = sys.modules.get("IPython")
        if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
            return None

        def bundle(ended: int, total: int, text: str) -> dict[str, str]:
            bar = f'<progress value="{ended}" max="{max(total, 1)}"></progress> {html.escape(text)}'
            return {"text/plain": text, "text/html": bar}

        handle = ipython.display.display(bundle(0, 0, self._name), raw=True, display_id=True)
        return lambda ended, total, text: handle.update(bundle(ended, total, text), raw=True)
