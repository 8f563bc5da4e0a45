"""How objects are pickled: as by cloudpickle, with a record of the code that they need."""

import functools
import io
import sys
from collections.abc import Callable
from pickle import PickleBuffer
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from .bytecode import imported_names

PROTOCOL = 5
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})

# Each process has its own. Copies of the caller's would all give the same numbers.
_GLOBAL_GENERATORS = {
    "Random": ("random", "_inst"),
    "RandomState": ("numpy.random.mtrand", "_rand"),
}
_CachedFunction: Any = type(functools.cache(len))


def find_in_main(qualified_name: str) -> object:
    """What the program's own `__main__` has under that name, or None."""
    found: object = sys.modules["__main__"]
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found


def _make_cached(function: Callable[..., object], maxsize: int | None, typed: bool) -> object:
    return functools.lru_cache(maxsize, typed)(function)


def _make_code(fields: tuple[Any, ...], filename: str) -> CodeType:
    """cloudpickle leaves out the file's name, which a traceback needs."""
    return CodeType(*fields).replace(co_filename=filename)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps its memo from one `dump` to the next, so an object in two of them stays one."""

    def __init__(
        self, file: io.BytesIO, buffer_callback: Callable[[PickleBuffer], bool] | None = None
    ) -> None:
        super().__init__(file, PROTOCOL, buffer_callback)
        self.modules: set[str] = set()  # A worker imports these.
        self.by_value: list[FunctionType | type] = []  # These travel with their code.

    @classmethod
    def reduction_of(cls, value: Any) -> Any:
        """What pickle would write for the value: a name, or how to make it."""
        reduction = cls(io.BytesIO()).reducer_override(value)
        if reduction is not NotImplemented:
            return reduction
        if isinstance(value, type | FunctionType):
            return value.__qualname__
        reducer = cls.dispatch_table.get(type(value))
        return reducer(value) if reducer else value.__reduce_ex__(PROTOCOL)

    @classmethod
    def takes_by_value(cls, module: ModuleType) -> bool:
        _, (_, *contents) = cls.dispatch_table[ModuleType](module)
        return bool(contents)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        if type(value) is CodeType:
            return _make_code, (self.dispatch_table[CodeType](value)[1], value.co_filename)
        if type(value) is functools.cached_property:  # It has a lock before Python 3.12.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if place := _GLOBAL_GENERATORS.get(type(value).__name__):
            if getattr(sys.modules.get(place[0]), place[1], None) is value:
                return getattr, (sys.modules[place[0]], place[1])
        if not callable(value):
            return NotImplemented
        if type(value) is _CachedFunction and (
            value.__module__ == "__main__" or "<" in value.__qualname__
        ):
            return _make_cached, (value.__wrapped__, *value.cache_parameters().values())
        reduction = super().reducer_override(value)
        if reduction is NotImplemented:
            if isinstance(module := getattr(value, "__module__", None), str):
                self.modules.add(module)
        elif value.__module__ != "builtins" or isinstance(value, FunctionType):
            self.by_value.append(value)
            if isinstance(value, FunctionType):
                self.modules |= imported_names(value.__code__, value.__globals__.get("__package__"))
        return reduction
