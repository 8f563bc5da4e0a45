"""A digest of a value that is the same in each run of a program, and differs if the value does.

A pickle will not do. It has file names, line numbers and random ids of classes in it, and sets in
an order that changes from run to run. So this walks what pickle would, and leaves those out.
"""

import hashlib
import marshal
import re
from pickle import PickleBuffer
from types import CellType, CodeType, FunctionType
from typing import Any, TypeVar

from .._native import fingerprint
from .bytecode import global_names, steps_without_line
from .reducing import ATOMS, Pickler

_CLASS_ID = re.compile("[0-9a-f]{32}")
_CLASS_NOTES = {"__firstlineno__", "__slotnames__", "_abc_impl"}
_CODE_FIELDS = (
    "co_name co_argcount co_posonlyargcount co_kwonlyargcount co_flags co_code co_consts co_names "
    "co_varnames co_freevars co_cellvars co_exceptiontable"
).split()
_MARSHAL_VERSION = 2  # The last that does not show which objects are the same.


def digest_of(value: object) -> bytes:
    """The value must be one that can be pickled."""
    return _Walk({}).digest(value)


class _Walk:
    def __init__(self, seen: dict[int, tuple[int, object]]) -> None:
        self._seen = seen  # It keeps each object alive, so that no other gets its id.
        self._hash = hashlib.sha256()

    def digest(self, value: object) -> bytes:
        self._add(value)
        return self._hash.digest()

    def _note(self, *atoms: Any) -> None:
        self._hash.update(marshal.dumps(atoms, _MARSHAL_VERSION))

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind is bytes:
            self._note("bytes", fingerprint(value))
        elif kind in ATOMS:
            self._note(value)
        elif kind is tuple:
            self._add_all("tuple", value)
        elif kind is CodeType and "__firstlineno__" in value.co_names:
            self._add_all("class body", steps_without_line(value))
        elif kind is CodeType:
            self._add_all("code", [getattr(value, field, None) for field in _CODE_FIELDS])
        elif kind is frozenset:
            self._add_unordered(value)
        elif id(value) in self._seen:
            self._note("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value
            self._add_mutable(value)

    def _add_all(self, kind: str, values: list[Any] | tuple[Any, ...]) -> None:
        if ATOMS.issuperset(map(type, values)) and bytes not in map(type, values):
            self._note(kind, "atoms", tuple(values))
            return
        self._note(kind, len(values))
        for value in values:
            self._add(value)

    def _add_unordered(self, values: set[Any] | frozenset[Any]) -> None:
        if ATOMS.issuperset(map(type, values)):
            digests = [marshal.dumps(value, _MARSHAL_VERSION) for value in values]
        else:
            digests = [self._digest_apart(value) for value in values]
        self._note(type(values).__name__, sorted(digests))

    def _digest_apart(self, value: object) -> bytes:
        """It leaves no trace, so the order of such calls does not matter."""
        count = len(self._seen)
        digest = _Walk(self._seen).digest(value)
        while len(self._seen) > count:
            self._seen.popitem()
        return digest

    def _add_mutable(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self._add_all("list", value)
        elif kind is dict:
            self._add_all("keys", list(value))
            self._add_all("values", list(value.values()))
        elif kind is set:
            self._add_unordered(value)
        elif kind in (bytearray, PickleBuffer):
            with PickleBuffer(value).raw() as view:
                self._note(kind.__name__, view.readonly, fingerprint(view))
        elif kind is CellType:
            self._add_all("cell", [] if value == CellType() else [value.cell_contents])
        elif kind is TypeVar:
            self._add_all("type variable", [value.__name__, value.__bound__, value.__constraints__])
        elif hasattr(kind, "_muster_digest"):
            self._note("shared", value._muster_digest)
        else:
            self._add_reduced(value, Pickler.reduction_of(value))

    def _add_reduced(self, value: Any, reduction: str | tuple[Any, ...]) -> None:
        if isinstance(reduction, str):
            self._note("named", getattr(value, "__module__", None), reduction)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type) and len(reduction) > 2:
            _, arguments, (members, *_), *_ = reduction
            kept = [each for each in arguments if not (type(each) is str and _CLASS_ID.match(each))]
            members = {"__annotations__": {}, **members}  # Python adds it when it is first read.
            names = sorted(members.keys() - _CLASS_NOTES)
            self._add_all("class", [kept, names, [members[name] for name in names]])
        else:
            parts = list(reduction)
            parts[3:5] = [items and list(items) for items in parts[3:5]]
            self._add_all("object", parts)

    def _add_function(self, function: FunctionType) -> None:
        scope = function.__globals__
        used = {name: scope[name] for name in global_names(function.__code__) if name in scope}
        defaults = function.__defaults__, function.__kwdefaults__
        parts = function.__qualname__, function.__code__, function.__closure__, vars(function)
        self._add_all("function", [*parts, defaults, function.__annotations__, used])
