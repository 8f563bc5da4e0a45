"""Packs the function of a call, and knows when it need not do that again."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from operator import is_
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

from .bytecode import changes_closure, global_names
from .identity import digest_of
from .packing import Packed, Packer, Shared
from .reducing import ATOMS, Pickler

_MOST_KEPT = 64
_LONGEST_NAME = 200
_EMPTY_CELL = CellType()
_FIXED_KINDS = ATOMS | {CodeType, FunctionType, Shared, range}


@dataclass(slots=True)
class Function:
    name: str
    packed: Packed
    digest: bytes
    reusable: bool
    """Whether a worker may load it once for many calls. It then keeps its globals between them."""


def name_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", None)
    text = str(name or type(function).__qualname__).replace(".<locals>", "")
    return "".join(filter(str.isprintable, text[:_LONGEST_NAME]))


def _is_fixed(value: object) -> bool:
    """Whether it cannot change, except for the parts of a function or a class."""
    if type(value) is tuple:
        return all(map(_is_fixed, value))
    if isinstance(value, ModuleType):
        return not Pickler.takes_by_value(value)
    if isinstance(value, BuiltinFunctionType):  # It may be a method, such as `table.get`.
        return value.__self__ is None or isinstance(value.__self__, ModuleType)
    return type(value) in _FIXED_KINDS or isinstance(value, type)


def _own_values(function: FunctionType) -> list[object]:
    values: list[object] = [function.__code__, function.__defaults__]
    if function.__kwdefaults__:
        values += function.__kwdefaults__.values()
    if function.__dict__:
        values += function.__dict__.values()
    for cell in function.__closure__ or ():
        values.append(CellType if cell == _EMPTY_CELL else cell.cell_contents)
    return values


class _Watch:
    """All that the pickle of some functions was made of."""

    def __init__(self, functions: list[FunctionType]) -> None:
        self._functions = [(each, global_names(each.__code__)) for each in functions]
        self.values = self._current()

    def _current(self) -> list[object]:
        values: list[object] = []
        for function, names in self._functions:
            values += _own_values(function)
            for name in names:
                values.append(function.__globals__.get(name, _Watch))
        return values

    def is_unchanged(self) -> bool:
        current = self._current()
        return len(current) == len(self.values) and all(map(is_, current, self.values))


class FunctionPacker:
    def __init__(self, packer: Packer, with_digests: bool) -> None:
        self._packer = packer
        self._with_digests = with_digests
        self._kept: dict[FunctionType, tuple[_Watch, Function]] = {}

    def pack(self, function: Callable[..., Any]) -> Function:
        """With its globals and its closure as they are now."""
        if type(function) is FunctionType and (kept := self._kept.get(function)):
            if kept[0].is_unchanged():
                return kept[1]

        packed = self._packer.pack([function])
        functions = [each for each in packed.by_value if isinstance(each, FunctionType)]
        watch = _Watch(functions)
        reusable = (
            type(function) is FunctionType
            and all(_is_fixed(value) for each in functions for value in _own_values(each))
            and not any(changes_closure(each.__code__) for each in functions)
            and Shared not in map(type, watch.values)
        )
        digest = digest_of(function) if self._with_digests else b""
        made = Function(name_of(function), packed, digest, reusable)

        has_classes = len(functions) < len(packed.by_value)
        if type(function) is FunctionType and not has_classes and all(map(_is_fixed, watch.values)):
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[function] = watch, made
        return made

    def culprit_in(self, function: object) -> str:
        """Names the part that `pack` has failed on, as closely as it can."""
        if isinstance(function, FunctionType):
            for name in global_names(function.__code__):
                try:
                    if (value := function.__globals__.get(name)) is not function:
                        self._packer.pack([value])
                except Exception:
                    return f"the global {name}, which {name_of(function)} uses"
        return f"the function {name_of(function)}, or a variable that it uses"
