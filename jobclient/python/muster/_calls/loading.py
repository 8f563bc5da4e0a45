"""Turns the data of calls back into functions and arguments. It runs in a worker."""

import importlib
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import cloudpickle

from .encoding import Setup
from .own_modules import OwnModules, locate, read_module
from .packing import Part, Pickles
from .unpacking import Scope, Unpacked, Unpacker

_MOST_KEPT = 32


LoadedCall: TypeAlias = tuple[Callable[..., object], Sequence[Any], dict[str, Any], list[Scope]]
"""The function, its arguments and its keywords; and the globals that it has brought."""


def _state_of(value: object) -> object:
    """Equal to an earlier one unless the value has been changed."""
    try:
        return id(value), cloudpickle.dumps(value)
    except Exception:
        return object()


class Loader:
    def __init__(self, unpacker: Unpacker, setup: Setup) -> None:
        self._unpacker = unpacker
        self._setup = setup
        self._digests: dict[str, bytes] = {}
        self._last_modules: Part = b""
        self._functions: dict[Pickles, Unpacked] = {}
        self._last_function: Pickles | None = None
        self._reinitializes = False

    def load_initializer(self) -> LoadedCall | None:
        self._unpacker.overrides = {}
        return self.load(self._setup.initializer) if self._setup.initializer else None

    def initialize(self, call: LoadedCall) -> None:
        """Functions that come by value have globals of their own, so what this sets is noted."""
        function, arguments, _, scopes = call
        # The values are kept, so that no new one gets the id of an old one.
        before = [{name: (v, _state_of(v)) for name, v in scope.items()} for scope in scopes]
        function(*arguments)
        for scope, old in zip(scopes, before, strict=True):
            self._unpacker.overrides[scope.get("__name__", "")] = {
                name: value
                for name, value in scope.items()
                if name not in old or _state_of(value) != old[name][1]
            }

    def load(self, data: bytes) -> LoadedCall:
        fields = pickle.loads(data)
        if isinstance(fields, str):
            fields = pickle.loads(self._unpacker.read(fields))
        code, reusable, form, values, names, modules = fields
        if modules != self._last_modules and not self._reinitializes:
            self._use_modules(pickle.loads(self._unpacker.read(modules)) if modules else {})
            self._last_modules = modules

        function = self._load_function(code, reusable and data is not self._setup.initializer)
        if form != "plain":
            values = self._unpacker.unpack(values).values
        if form == "together":
            (values,) = values
        if not names:
            return function.values[0], values, {}, function.scopes
        count = len(values) - len(names)
        keywords = dict(zip(names, values[count:], strict=True))
        return function.values[0], values[:count], keywords, function.scopes

    def _load_function(self, code: Pickles, reusable: bool) -> Unpacked:
        if code != self._last_function:
            # A class that comes by value is one object, which the next pickle of it will change.
            self._functions = {
                key: kept for key, kept in self._functions.items() if not kept.has_classes
            }
            self._last_function = code
        function = self._functions.get(code)
        if function is None:
            function = self._unpacker.unpack(code)
            if len(self._functions) >= _MOST_KEPT:
                self._functions.clear()
            if reusable:
                self._functions[code] = function
        return function

    def _use_modules(self, modules: OwnModules) -> None:
        importlib.invalidate_caches()
        is_stale = any(
            self._digests.get(name, digest) != digest for name, (digest, _) in modules.items()
        )
        if is_stale:
            for name in self._digests:
                sys.modules.pop(name, None)
            self._digests = dict.fromkeys(self._digests, b"")
            self._functions.clear()
        sys.path += {root for _, root in modules.values()} - set(sys.path)
        for name, (digest, _) in modules.items():
            if self._setup.checks_modules and self._digests.get(name) != digest:
                _require_unchanged(name, digest)
        self._digests |= {name: digest for name, (digest, _) in modules.items()}
        if is_stale:
            self._reinitialize()

    def _reinitialize(self) -> None:
        self._reinitializes = True
        try:
            if call := self.load_initializer():
                self.initialize(call)
        finally:
            self._reinitializes = False


def _require_unchanged(name: str, digest: bytes) -> None:
    """Or the result of the new code would be stored as that of the old."""
    spec = locate(name)
    if spec is not None and spec.has_location and read_module(spec)[0] != digest:
        raise ImportError(
            f"{spec.origin} is not the code that the call was submitted with; "
            "run the program again, or reload the module"
        )
