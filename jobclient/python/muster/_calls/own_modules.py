"""The user's own modules that a call depends on, each with a digest of its code.

A worker imports these by name. The digests let it notice that one has been edited, and they are
part of what makes two calls the same.
"""

import functools
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import TypeAlias

from .bytecode import imported_names
from .identity import digest_of

OwnModules: TypeAlias = dict[str, tuple[bytes, str]]
"""By name: the digest, and the entry of `sys.path` that leads to the module."""

_NEVER_OWN = {"__main__", "muster", "cloudpickle"}


@functools.cache
def _installed_folders() -> tuple[str, ...]:
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)


def is_installed(path: str) -> bool:
    """Whether the path is in the standard library, or where pip puts packages."""
    real = os.path.join(os.path.realpath(path), "")
    return "/site-packages/" in real or real.startswith(_installed_folders())


def _loaded_spec(name: str) -> ModuleSpec | None:
    return getattr(sys.modules.get(name), "__spec__", None)


def locate(name: str) -> ModuleSpec | None:
    """Finds a module, and imports nothing."""
    if name in sys.modules:
        return _loaded_spec(name)
    parent, _, _ = name.rpartition(".")
    if not parent:
        return find_spec(name)
    folders = getattr(locate(parent), "submodule_search_locations", None)
    try:
        return PathFinder.find_spec(name, list(folders)) if folders else None
    except KeyError:  # A folder with no __init__.py, whose parent has not been imported.
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [
            f"{at}/{name[len(parent) + 1 :]}" for at in folders or ()
        ]
        return spec


def read_module(spec: ModuleSpec) -> tuple[bytes, CodeType | None]:
    """Its digest and its code, as an import would get them now. Comments do not count."""
    path = spec.origin or ""
    try:
        if not path.endswith(".py"):
            return hashlib.sha256(Path(path).read_bytes()).digest(), None
        code = SourceFileLoader(spec.name, path).get_code(spec.name)
    except (OSError, SyntaxError):
        return b"", None
    return digest_of(code), code


@functools.cache
def installed_digest(package: str, folder: str) -> bytes:
    """From the hashes that pip noted of the package's files."""
    stem = package.replace(".", "/")
    lines = [
        line
        for record in Path(folder).glob("*.dist-info/RECORD")
        for line in record.read_text(errors="replace").splitlines()
        if line.startswith((f"{stem}/", f"{stem}.")) and ".pyc," not in line
    ]
    return digest_of(sorted(lines))


def _with_parents(name: str) -> Iterator[str]:
    while name:
        yield name
        name, _, _ = name.rpartition(".")


def _notebook_cell() -> object:
    """IPython may reload a module in place, before any cell."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "execution_count", None)


@dataclass
class Survey:
    """What some modules import, directly or not."""

    own: OwnModules
    installed: dict[str, str]
    """By name, the folder that the package is in."""
    specs: dict[str, ModuleSpec | None]
    cell: object

    def is_current(self) -> bool:
        """False once one of the modules has been loaded again."""
        if not self.own:
            return True
        reloaded = any(_loaded_spec(name) is not spec for name, spec in self.specs.items())
        return not reloaded and self.cell == _notebook_cell()


def survey(roots: frozenset[str]) -> Survey:
    found = Survey({}, {}, {}, _notebook_cell())
    visited: set[str] = set()
    waiting = list(roots)
    while waiting:
        for name in reversed(list(_with_parents(waiting.pop()))):
            if name in _NEVER_OWN or name in found.installed:
                break
            if name in visited:
                continue
            visited.add(name)
            spec = locate(name)
            if spec is None or not spec.has_location or spec.origin is None:
                continue
            depth = name.count(".") + (spec.submodule_search_locations is not None)
            root = os.path.abspath(os.path.join(spec.origin, *[".."] * (depth + 1)))
            if is_installed(spec.origin):
                found.installed[name] = root
                break
            digest, code = read_module(spec)
            found.own[name] = digest, root
            found.specs[name] = _loaded_spec(name)
            waiting += imported_names(code, spec.parent) if code else ()
    return found
