"""Turns the data of calls back into functions and arguments. It runs in a worker."""

import importlib
import pickle
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from typing import Any, TypeAlias

from .encoding import Setup
from .initializer import Initialized
from .own_modules import OwnModules, read_module
from .packing import Part, Pickles
from .unpacking import Unpacked, Unpacker

_MOST_KEPT = 32

LoadedCall: TypeAlias = tuple[Callable[..., object], Sequence[Any], dict[str, Any]]
"""The function, its arguments and its keywords."""


class _EditGuard:
    """An import hook, so that the result of new code is never stored as that of the old."""

    def __init__(self) -> None:
        self.expected: OwnModules = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        spec = PathFinder.find_spec(name, path) if name in self.expected else None
        if spec and spec.has_location and read_module(spec)[0] != self.expected[name][0]:
            # Not an ImportError, for which the call may have a fallback.
            raise RuntimeError(
                f"{spec.origin} is not the code that the call was submitted with; "
                "run the program again, or reload the module"
            )


class Loader:
    def __init__(self, unpacker: Unpacker, setup: Setup) -> None:
        self._unpacker = unpacker
        self._initializer = setup.initializer
        self._must_initialize = False
        self._guard = _EditGuard()
        if setup.checks_modules:
            sys.meta_path.insert(0, self._guard)
        self._known: OwnModules = {}
        self._last_modules: Part = b""
        self._functions: dict[Pickles, Unpacked] = {}
        self._last_function: Pickles | None = None

    def initialize(self) -> None:
        self._unpacker.initialized = Initialized()
        if self._initializer is None:
            return
        code, _, form, values, _, modules = self._fields_of(self._initializer)
        self._expect(self._read_modules(modules) | self._known)
        (function,), scopes, _ = self._unpacker.unpack(code)
        arguments = self._arguments(form, values)
        self._unpacker.initialized = Initialized.by(lambda: function(*arguments), scopes)

    def load(self, data: bytes) -> LoadedCall:
        code, reusable, form, values, names, modules = self._fields_of(data)
        if modules != self._last_modules:
            self._use_modules(self._read_modules(modules))
            self._last_modules = modules
        if self._must_initialize:
            self.initialize()
            self._must_initialize = False
        function = self._load_function(code, reusable).values[0]
        values = self._arguments(form, values)
        if not names:
            return function, values, {}
        count = len(values) - len(names)
        return function, values[:count], dict(zip(names, values[count:], strict=True))

    def _fields_of(self, data: bytes) -> Any:
        fields = pickle.loads(data)
        return pickle.loads(self._unpacker.read(fields)) if type(fields) is str else fields

    def _arguments(self, form: str, values: Any) -> Any:
        if form == "plain":
            return values
        unpacked = self._unpacker.unpack(values).values
        return unpacked[0] if form == "together" else unpacked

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

    def _read_modules(self, part: Part) -> OwnModules:
        modules: OwnModules = pickle.loads(self._unpacker.read(part)) if part else {}
        return modules

    def _expect(self, modules: OwnModules) -> None:
        importlib.invalidate_caches()
        sys.path += {root for _, root in modules.values()} - set(sys.path)
        self._guard.expected = self._known = self._known | modules

    def _use_modules(self, modules: OwnModules) -> None:
        """If the caller has reloaded one, all are imported anew, and the initializer runs again."""
        if all(self._known.get(name, module) == module for name, module in modules.items()):
            return self._expect(modules)
        for name in self._known:
            sys.modules.pop(name, None)
        self._functions.clear()
        self._expect(modules)
        self._must_initialize = True
