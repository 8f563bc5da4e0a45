"""Loads what `packing.py` has made. It runs in a worker."""

import io
import mmap
import os
import pickle
import weakref
from typing import Any, NamedTuple

from .initializer import Initialized, Scope
from .packing import Part, Pickles, load_shared

_SMALLEST_MAPPED = 1 << 20


class Unpacked(NamedTuple):
    values: list[Any]
    scopes: list[Scope]
    has_classes: bool


class Unpacker:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.classes_of_main: weakref.WeakSet[type] = weakref.WeakSet()
        self.initialized = Initialized()

    def read(self, part: Part) -> bytes:
        if isinstance(part, bytes):
            return part
        with open(os.path.join(self._folder, part), "rb") as file:
            return file.read()

    def unpack(self, pickles: Pickles) -> Unpacked:
        parts, buffers, has_scopes = pickles
        stream = io.BytesIO(b"".join(map(self.read, parts)))
        unpickler = _Unpickler(stream, buffers=map(self._private_buffer, buffers))
        unpickler.unpacker = self
        values = [unpickler.load() for _ in parts]
        if not has_scopes:
            return Unpacked(values, [], False)
        scopes, classes = values.pop()
        self.classes_of_main.update(classes)
        self.initialized.restore(scopes)
        return Unpacked(values, scopes, unpickler.made_class)

    def _private_buffer(self, part: Part) -> bytearray | mmap.mmap:
        """A call may write to it, and no other call sees that."""
        if isinstance(part, str):
            with open(os.path.join(self._folder, part), "rb") as file:
                if os.fstat(file.fileno()).st_size >= _SMALLEST_MAPPED:
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        return bytearray(self.read(part))


class _Unpickler(pickle.Unpickler):
    unpacker: Unpacker
    made_class = False

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is load_shared:
            unpacker = self.unpacker
            return lambda pickles: unpacker.unpack(pickles).values[0]
        self.made_class |= module.startswith("cloudpickle") and "class" in name
        return found
