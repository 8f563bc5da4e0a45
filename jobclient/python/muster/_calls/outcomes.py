"""What a call returned or raised, on its way from the worker to the caller."""

import contextlib
import copy
import io
import pickle
import traceback
from collections.abc import Container
from typing import Any, Literal, NamedTuple

from ..errors import RemoteError, RemoteTraceback
from .reducing import ATOMS, PROTOCOL, Pickler, find_in_main

Stage = Literal["initializer", "loading", "call"]


class Failure(NamedTuple):
    stage: Stage
    summary: str
    traceback: str
    pickled: bytes | None

    def exception(self) -> BaseException:
        """In the caller."""
        error: BaseException = RemoteError(self.summary)
        with contextlib.suppress(Exception):
            error = pickle.loads(self.pickled or b"")
        error.__cause__ = RemoteTraceback(self.traceback)
        return error


def _class_of_main(name: str) -> object:
    found = find_in_main(name)
    if not isinstance(found, type):
        raise pickle.UnpicklingError(f"the result needs the class {name}, which is no longer there")
    return found


def _make_exception(kind: type[BaseException], arguments: tuple[object, ...]) -> BaseException:
    error = kind.__new__(kind)
    error.args = arguments
    return error


class _WithoutConstructor:
    """Pickle gives an exception's `args` to its `__init__`, which many do not expect."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> Any:
        return _make_exception, (type(self._error), self._error.args), vars(self._error)


class _Pickler(Pickler):
    classes_of_main: Container[type]

    def reducer_override(self, value: Any) -> Any:
        # By name, so that a result which an earlier run has stored is of this run's class.
        if isinstance(value, type) and value in self.classes_of_main:
            return _class_of_main, (value.__qualname__,)
        return super().reducer_override(value)


def pack_value(value: object, classes_of_main: Container[type]) -> bytes:
    if type(value) in ATOMS:
        return pickle.dumps(value, PROTOCOL)
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    pickler.classes_of_main = classes_of_main
    pickler.dump(value)
    return stream.getvalue()


def describe_failure(
    stage: Stage, error: BaseException, classes_of_main: Container[type]
) -> Failure:
    """The traceback leaves out its first frame, which is the worker's."""
    frames = error.__traceback__ and error.__traceback__.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    summary = "".join(traceback.format_exception_only(type(error), error)).strip()
    candidate = error if _survives_pickle(error) else _WithoutConstructor(error)
    try:
        return Failure(stage, summary, text, pack_value(candidate, classes_of_main))
    except Exception:
        return Failure(stage, summary, text, None)


def _survives_pickle(error: BaseException) -> bool:
    try:
        return str(copy.copy(error)) == str(error)
    except Exception:
        return False
