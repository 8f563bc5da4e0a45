"""Notes what an initializer has set. It runs in a worker.

Each function that comes by value brings its own globals, and sets the attributes of its classes.
Without this, it would undo what the initializer did.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

import cloudpickle

Scope: TypeAlias = dict[str, Any]
"""The globals of the functions that came by value from one module."""


class _StatePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Code does not count as changed because the globals that it reads have."""

    def persistent_id(self, value: object) -> int | None:
        return id(value) if isinstance(value, FunctionType | type | ModuleType) else None


def _state_of(value: object) -> object:
    """Equal to an earlier one unless the value has been replaced or changed."""
    try:
        _StatePickler(stream := io.BytesIO()).dump(value)
        return id(value), stream.getvalue()
    except Exception:
        return id(value)


class _Before:
    def __init__(self, names: Mapping[str, object]) -> None:
        self._names = names
        self._values = list(names.values())  # So that no new value gets the id of an old one.
        self._states = {name: _state_of(value) for name, value in names.items()}

    def changes(self) -> dict[str, object]:
        now = list(self._names.items())
        return {name: value for name, value in now if _state_of(value) != self._states.get(name)}


@dataclass
class Initialized:
    globals_by_module: dict[str, Scope] = field(default_factory=dict)
    attributes: dict[type, dict[str, object]] = field(default_factory=dict)

    @classmethod
    def by(cls, initializer: Callable[[], object], scopes: list[Scope]) -> "Initialized":
        classes = [each for scope in scopes for each in scope.values() if isinstance(each, type)]
        modules = {scope.get("__name__", ""): _Before(scope) for scope in scopes}
        attributes = {each: _Before(vars(each)) for each in classes if each.__module__ in modules}
        initializer()
        return cls(
            {name: before.changes() for name, before in modules.items()},
            {each: before.changes() for each, before in attributes.items()},
        )

    def restore(self, scopes: list[Scope]) -> None:
        for scope in scopes:
            scope.update(self.globals_by_module.get(scope.get("__name__", ""), {}))
        for owner, attributes in self.attributes.items():
            for name, value in attributes.items():
                setattr(owner, name, value)
