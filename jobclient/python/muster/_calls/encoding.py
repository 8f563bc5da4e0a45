"""Makes the data of a call, and the set-up that a job's workers start with."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from .._native import version
from .functions import Function, FunctionPacker
from .identity import digest_of
from .own_modules import Survey, installed_digest, is_installed, survey
from .packing import File, Packed, Packer, Part, Shared
from .reducing import ATOMS, PROTOCOL

T = TypeVar("T")

Form = Literal["plain", "apart", "together"]
"""How arguments travel: as they are, each in a pickle, or all in one. Apart, an argument that many
calls have is the same bytes in each."""

SETUP_FILE = "setup"
_LARGEST_PLAIN = 1 << 10
_MOST_SEPARATE_ARGUMENTS = 64
_LARGEST_DATA = 256 << 10
_MOST_SURVEYS = 256
_KEY_BYTES = 16


class Setup(NamedTuple):
    """It travels as a plain tuple, which any version of Python can load."""

    python: tuple[int, int]
    muster: str
    path: list[str]
    replaces_path: bool
    checks_modules: bool
    initializer: bytes | None


@dataclass(slots=True)
class Call:
    name: str
    key: str | None
    data: bytes
    files: Sequence[File]


class _Modules(NamedTuple):
    survey: Survey
    part: Part
    files: dict[str, File]
    digest: bytes


class Encoder:
    """One for each executor. Any thread may use it. Each method raises `pickle.PicklingError`."""

    def __init__(self, with_keys: bool) -> None:
        self.packer = Packer()
        self._with_keys = with_keys
        self._functions = FunctionPacker(self.packer, with_keys)
        self._modules: dict[frozenset[str], _Modules] = {}
        self._setup_files: set[str] = set()
        self._setup_digest = b""

    def setup(
        self,
        same_python: bool,
        initializer: Callable[..., object] | None,
        arguments: Sequence[object],
        surroundings: object,
    ) -> list[File]:
        """Call it first. `surroundings` is whatever else can change the result of a call."""
        call = self.call(self.function(initializer), arguments, {}) if initializer else None
        path = [os.path.abspath(entry) for entry in sys.path]
        if not same_python:
            path = [entry for entry in path if not is_installed(entry)]
        python = sys.version_info[:2]
        data = call.data if call else None
        setup = Setup(python, version, path, same_python, self._with_keys, data)
        file = File(pickle.dumps(tuple(setup), protocol=4))
        file.name = SETUP_FILE
        files = call.files if call else []
        self._setup_files = {each.name for each in files}
        self._setup_digest = digest_of((python, surroundings, call and call.key))
        return [file, *files]

    def function(self, function: Callable[..., Any]) -> Function:
        try:
            return self._functions.pack(function)
        except Exception as error:
            raise _unpicklable(self._functions.culprit_in(function), error) from error

    def share(self, value: T) -> Shared[T]:
        try:
            packed = self.packer.pack([value])
            return Shared(self.packer, packed, digest_of(value) if self._with_keys else b"")
        except Exception as error:
            raise _unpicklable("the value to share", error) from error

    def call(
        self, function: Function, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> Call:
        values = (*arguments, *keywords.values()) if keywords else tuple(arguments)
        names = tuple(keywords)
        code = function.packed
        try:
            form, packed = self._pack_arguments(values)
            digest = digest_of((values, names)) if self._with_keys else b""
        except Exception as error:
            raise _unpicklable(f"an argument of {function.name}", error) from error

        if packed is None:
            modules, files = self._own_modules(code.modules), code.files
        else:
            modules, files = (
                self._own_modules(code.modules | packed.modules),
                code.files | packed.files,
            )
        fields = (
            code.pickles,
            function.reusable,
            form,
            packed.pickles if packed else values,
            names,
            modules.part,
        )
        data = pickle.dumps(fields, PROTOCOL)
        if len(data) > _LARGEST_DATA:
            whole = Packed()
            data = pickle.dumps(self.packer.part(data, whole), PROTOCOL)
            files = files | whole.files
        key = None
        if self._with_keys:
            parts = self._setup_digest + function.digest + modules.digest + digest
            key = hashlib.sha256(parts).digest()[:_KEY_BYTES].hex()
        if not files and not modules.files:
            return Call(function.name, key, data, ())
        needed = [
            file for name, file in (files | modules.files).items() if name not in self._setup_files
        ]
        return Call(function.name, key, data, needed)

    def _pack_arguments(self, values: tuple[object, ...]) -> tuple[Form, Packed | None]:
        if len(values) > _MOST_SEPARATE_ARGUMENTS:
            return "together", self.packer.pack([values])
        for value in values:
            if type(value) not in ATOMS or value.__sizeof__() > _LARGEST_PLAIN:
                return "apart", self.packer.pack(values)
        return "plain", None

    def _own_modules(self, roots: frozenset[str]) -> _Modules:
        known = self._modules.get(roots)
        if known is not None and known.survey.is_current():
            return known
        found = survey(roots)
        digests = {name: digest for name, (digest, _) in found.own.items()}
        if self._with_keys:
            digests |= {name: installed_digest(name, at) for name, at in found.installed.items()}
        packed = Packed()
        data = pickle.dumps(found.own, PROTOCOL) if found.own else b""
        self.packer.part(data, packed)  # Only what comes twice becomes a file.
        part = self.packer.part(data, packed)
        if len(self._modules) >= _MOST_SURVEYS:
            self._modules.clear()
        known = _Modules(found, part, packed.files, digest_of(sorted(digests.items())))
        self._modules[roots] = known
        return known


def _unpicklable(what: str, error: Exception) -> pickle.PicklingError:
    return pickle.PicklingError(f"cannot pickle {what}: {error}")
