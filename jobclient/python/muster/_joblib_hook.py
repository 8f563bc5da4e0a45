"""Registers the backend `muster` with joblib, whichever of the two is imported first.

joblib takes long to import, and has no entry points.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


def _register(joblib: ModuleType) -> None:
    def make_backend(**options: Any) -> object:
        from .joblib_backend import MusterBackend

        return MusterBackend(**options)

    joblib.register_parallel_backend("muster", make_backend)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == "joblib" else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            _register(module)

        spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec


def install() -> None:
    if "joblib" in sys.modules:
        _register(sys.modules["joblib"])
    else:
        sys.meta_path.insert(0, _Finder())
