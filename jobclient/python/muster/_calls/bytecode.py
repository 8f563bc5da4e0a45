"""What a piece of code refers to, read from its bytecode."""

import dis
import functools
from collections.abc import Iterator
from importlib.util import resolve_name
from types import CodeType

_IMPORT = dis.opmap["IMPORT_NAME"]
_GLOBAL_OPERATIONS = {"LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"}
_IMPORTING_FUNCTIONS = {"import_module", "__import__"}


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


@functools.lru_cache(maxsize=1024)
def global_names(code: CodeType) -> tuple[str, ...]:
    """The globals that the code may read or write, sorted."""
    steps = (step for part in _with_nested(code) for step in dis.get_instructions(part))
    return tuple(sorted({step.argval for step in steps if step.opname in _GLOBAL_OPERATIONS}))


@functools.lru_cache(maxsize=1024)
def changes_closure(code: CodeType) -> bool:
    """Whether it assigns to a `nonlocal` variable of its closure."""
    steps = (step for part in _with_nested(code) for step in dis.get_instructions(part))
    stores = ("STORE_DEREF", "DELETE_DEREF")
    return any(step.opname in stores and step.argval in code.co_freevars for step in steps)


def steps_without_line(code: CodeType) -> list[tuple[str, object]]:
    """The instructions of a class's body, less the one that has its first line (Python 3.13)."""
    steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
    line = ("STORE_NAME", "__firstlineno__")
    return [step for step, after in zip(steps, [*steps[1:], None], strict=True) if after != line]


@functools.lru_cache(maxsize=1024)
def imported_names(code: CodeType, package: str | None) -> frozenset[str]:
    """The modules that the code may import. Some of the names are not those of modules."""
    names: set[str] = set()
    for part in _with_nested(code):
        if _IMPORTING_FUNCTIONS.intersection(part.co_names):
            texts = _texts(part.co_consts)
            names.update(f"{package}{text}" if text[:1] == "." else text for text in texts)
        if package and "__all__" in part.co_names:  # `import *` imports the modules among them.
            names.update(f"{package}.{text}" for text in _texts(part.co_consts))
        if _IMPORT in part.co_code[::2]:
            names.update(_import_statements(part, package))
    return frozenset(name for name in names if all(map(str.isidentifier, name.split("."))))


def _texts(constants: tuple[object, ...]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple):
            yield from _texts(constant)


def _import_statements(code: CodeType, package: str | None) -> Iterator[str]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opcode != _IMPORT:
            continue
        try:
            module = resolve_name("." * level.argval + step.argval, package)
        except ImportError:
            continue
        yield module
        yield from (f"{module}.{member}" for member in members.argval or ())
