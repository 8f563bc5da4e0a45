"""The process that runs a job's calls on a tasktracker: `python -m muster.worker`.

`tasktracker/process/worker.h` has the protocol that it speaks with its runner.
"""

import contextlib
import ctypes
import enum
import os
import pickle
import socket
import struct
import sys

from ._calls.encoding import SETUP_FILE, Setup
from ._calls.loading import Loader
from ._calls.outcomes import Stage, describe_failure, pack_value
from ._calls.unpacking import Unpacker
from ._native import version

_CALL_HEADER = struct.Struct("=II")
_REPLY_HEADER = struct.Struct("=IIQ")
_LONGEST_ERROR = 500
_LARGEST_JOINED = 64 << 10


class _Outcome(enum.IntEnum):
    RETURNED = 0
    RAISED = 1
    CANNOT_START = 2
    CANNOT_SERVE = 3
    READY = 4


class _Variables:
    """Gives each call its own MUSTER_TASK and so on. Unlike `setenv`, it frees the old values."""

    def __init__(self) -> None:
        self._putenv = ctypes.PyDLL(None).putenv
        self._entries: dict[bytes, bytes] = {}
        self._last: list[bytes] = []

    def set(self, block: bytes) -> None:
        entries = block.split(b"\0")
        for entry in entries:
            if entry and entry not in self._last:
                name, _, value = entry.partition(b"=")
                self._putenv(entry)
                self._entries[name] = entry
                os.environb._data[name] = value  # type: ignore[attr-defined]
        self._last = entries


class _Worker:
    def __init__(self) -> None:
        self._runner = socket.socket(fileno=os.dup(0))
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        self._calls = open(self._runner.fileno(), "rb", closefd=False)
        self._unpacker = Unpacker(os.environ.pop("MUSTER_CALL_FILES"))
        self._variables = _Variables()
        self._flush_c_streams = ctypes.PyDLL(None).fflush
        self._pid = os.getpid()

    def serve(self) -> None:
        loader = self._start()
        while header := self._calls.read(_CALL_HEADER.size):
            variables, data = map(self._calls.read, _CALL_HEADER.unpack(header))
            self._variables.set(variables)
            if loader:
                self._run(loader, data)

    def _start(self) -> Loader | None:
        setup = Setup(*pickle.loads(self._unpacker.read(SETUP_FILE)))
        theirs = "Python {}.{} and muster {}".format(*setup.python, setup.muster)
        ours = "Python {}.{} and muster {}".format(*sys.version_info[:2], version)
        if ours != theirs:
            self._reply(
                _Outcome.CANNOT_SERVE, f"{sys.executable} has {ours}, and the caller {theirs}"
            )
            return None
        sys.path[:] = setup.path if setup.replaces_path else setup.path + sys.path[1:]
        loader = Loader(self._unpacker, setup)
        try:
            loader.initialize()
        except BaseException as error:
            self._fail(_Outcome.CANNOT_SERVE, "initializer", error)
            return None
        self._reply(_Outcome.READY)
        return loader

    def _run(self, loader: Loader, data: bytes) -> None:
        try:
            function, arguments, keywords = loader.load(data)
        except BaseException as error:
            return self._fail(_Outcome.CANNOT_START, "loading", error)
        try:
            result = self._pack(function(*arguments, **keywords))
        except BaseException as error:
            return self._fail(_Outcome.RAISED, "call", error)
        self._reply(_Outcome.RETURNED, result=result)

    def _pack(self, value: object) -> bytes:
        try:
            return pack_value(value, self._unpacker.classes_of_main)
        except Exception as error:
            raise pickle.PicklingError(f"cannot pickle what the call returned: {error}") from None

    def _fail(self, outcome: _Outcome, stage: Stage, error: BaseException) -> None:
        failure = describe_failure(stage, error, self._unpacker.classes_of_main)
        self._flush()
        with contextlib.suppress(OSError), open(2, "wb", closefd=False) as log:
            log.write(failure.traceback.encode(errors="replace"))
        prefix = {"initializer": "the initializer failed: ", "loading": "cannot load the call: "}
        summary = prefix.get(stage, "") + failure.summary.partition("\n")[0]
        self._reply(outcome, summary, pickle.dumps(tuple(failure)))

    def _flush(self) -> None:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (OSError, ValueError, AttributeError):
            pass  # A call may close or replace them.
        self._flush_c_streams(None)

    def _reply(self, outcome: _Outcome, error: str = "", result: bytes = b"") -> None:
        self._flush()
        if os.getpid() != self._pid:
            os._exit(0)  # The call has forked, and this is the child.
        text = error[:_LONGEST_ERROR].encode(errors="replace")
        head = _REPLY_HEADER.pack(outcome, len(text), len(result)) + text
        if len(result) < _LARGEST_JOINED:
            return self._runner.sendall(head + result)
        self._runner.sendall(head)
        self._runner.sendall(result)


def main() -> None:
    if "MUSTER_CALL_FILES" not in os.environ:
        sys.exit("A tasktracker starts this for the calls of a muster.Executor.")
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with contextlib.suppress(ConnectionError):
        _Worker().serve()


if __name__ == "__main__":
    main()
