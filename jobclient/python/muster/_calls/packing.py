"""Turns values into pickles whose large parts are files, each of which travels only once.

`unpacking.py` is the other end.
"""

import hashlib
import io
import pickle
import sys
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, Generic, TypeAlias, TypeVar

from .._native import fingerprint
from .reducing import PROTOCOL, Pickler, find_in_main

T = TypeVar("T")

Part: TypeAlias = bytes | str
"""Some bytes, or the name of the file that has them."""

Pickles: TypeAlias = tuple[tuple[Part, ...], tuple[Part, ...], bool]
"""A pickle for each value, their out-of-band buffers, and whether a last pickle has scopes."""

_ALWAYS_INLINE = 2 << 10
_INLINE_ONCE = 64 << 10  # Up to here, a part becomes a file only when it comes again.
_SMALLEST_BUFFER = 16 << 10
_MOST_BUFFERS = 256  # A worker may hold a descriptor for each.
_MOST_REMEMBERED = 50_000


class File:
    """Has its own copy of the bytes until the jobtracker has them."""

    __slots__ = ("__weakref__", "data", "name", "sha256", "size")

    def __init__(self, data: bytes) -> None:
        self.data: bytes | None = data
        self.size = len(data)
        self.name = self.sha256 = hashlib.sha256(data).hexdigest()

    def describe(self) -> tuple[str, str, int]:
        return self.name, self.sha256, self.size


@dataclass(slots=True)
class Packed:
    pickles: Pickles = ((), (), False)
    files: dict[str, File] = field(default_factory=dict)
    modules: frozenset[str] = frozenset()
    by_value: Sequence[FunctionType | type] = ()


class Shared(Generic[T]):
    """A value as it was at `Executor.share`. A call that is given this gets the value itself."""

    def __init__(self, owner: object, packed: Packed, digest: bytes) -> None:
        self._owner = owner
        self._packed = packed
        self._digest = digest

    @property
    def _muster_digest(self) -> bytes:
        return self._digest

    def __reduce__(self) -> Any:
        raise pickle.PicklingError("a shared value can go only to the executor that shared it")


def load_shared(pickles: Pickles) -> object:
    """Only its name is pickled: an `Unpacker` puts its own method in its place."""
    raise pickle.UnpicklingError("only a worker can load a shared value")


class Packer:
    """One for each executor. Any thread may use it."""

    def __init__(self) -> None:
        self._seen_inline: set[bytes] = set()
        self._unsent: weakref.WeakValueDictionary[bytes, File] = weakref.WeakValueDictionary()
        self._sent: dict[bytes, File] = {}

    def pack(self, values: Sequence[object]) -> Packed:
        packed = Packed()
        buffers: list[Part] = []

        def keeps_inline(buffer: pickle.PickleBuffer) -> bool:
            with buffer.raw() as view:
                if view.nbytes < _SMALLEST_BUFFER or len(buffers) == _MOST_BUFFERS:
                    return True
                buffers.append(self.part(view, packed))
                return False

        def dump(value: object) -> Part:
            stream.seek(0)
            stream.truncate()
            pickler.dump(value)
            return self.part(stream.getvalue(), packed)

        stream = io.BytesIO()
        pickler = _SharingPickler(stream, keeps_inline)
        pickler.packer, pickler.packed = self, packed
        pickles = [dump(value) for value in values]
        if pickler.by_value:
            classes = [each for each in pickler.by_value if isinstance(each, type)]
            of_main = [each for each in classes if find_in_main(each.__qualname__) is each]
            pickles.append(dump((list(pickler.globals_ref.values()), of_main)))
        packed.pickles = tuple(pickles), tuple(buffers), bool(pickler.by_value)
        packed.modules |= pickler.modules
        packed.by_value = pickler.by_value
        return packed

    def part(self, data: bytes | memoryview, packed: Packed) -> Part:
        """If the part is a file, `packed` gets that too."""
        if len(data) <= _ALWAYS_INLINE:
            return bytes(data)
        mark = fingerprint(data)
        if len(data) <= _INLINE_ONCE and mark not in self._seen_inline:
            _make_room(self._seen_inline)
            self._seen_inline.add(mark)
            return bytes(data)
        file = self._sent.get(mark) or self._unsent.get(mark)
        if file is None:
            file = self._unsent[mark] = File(bytes(data))
        packed.files[file.name] = file
        return file.name

    def note_sent(self, file: File) -> None:
        if file.data is not None:
            _make_room(self._sent)
            self._sent[fingerprint(file.data)] = file
            file.data = None


def _make_room(memory: set[bytes] | dict[bytes, File]) -> None:
    if len(memory) >= _MOST_REMEMBERED:
        memory.clear()


def _read_only(mapped: Any) -> Any:
    """What a call wrote to its copy of a `numpy.memmap` would never reach the file."""
    array = sys.modules["numpy"].asarray(mapped, order="F" if mapped.flags.fnc else "C").view()
    array.flags.writeable = mapped.mode in (None, "c")
    return array


class _SharingPickler(Pickler):
    packer: Packer
    packed: Packed

    def reducer_override(self, value: Any) -> Any:
        if type(value) is getattr(sys.modules.get("numpy"), "memmap", None):
            return _read_only(value).__reduce_ex__(PROTOCOL)
        if type(value) is not Shared or value._owner is not self.packer:
            return super().reducer_override(value)
        self.packed.files |= value._packed.files
        self.packed.modules |= value._packed.modules
        return load_shared, (value._packed.pickles,)
