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
def imported_names(code: CodeType, package: str | None) -> frozenset[str]:
    """The modules that the code may import. Some of the names are not those of modules."""
    names: set[str] = set()
    for part in _with_nested(code):
        if _IMPORTING_FUNCTIONS.intersection(part.co_names):
            names.update(text for text in part.co_consts if isinstance(text, str))
        if _IMPORT in part.co_code[::2]:
            names.update(_import_statements(part, package))
    return frozenset(name for name in names if all(map(str.isidentifier, name.split("."))))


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
