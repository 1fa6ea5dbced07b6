"""What a function's bytecode names: global and enclosed values, attributes and modules."""

import dis
import types
from collections.abc import Iterator
from functools import lru_cache
from typing import Any


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)


def instructions_of(code: types.CodeType) -> list[dis.Instruction]:
    """Those of the code and of the functions defined inside it."""
    steps = (step for inner in codes_in(code) for step in dis.get_instructions(inner))
    return [step for step in steps if step.opname != "EXTENDED_ARG"]


@lru_cache(maxsize=4096)
def _named_by(code: types.CodeType, *operations: str) -> list[str]:
    return sorted({step.argval for step in instructions_of(code) if step.opname in operations})


def attribute_names(code: types.CodeType) -> list[str]:
    return _named_by(code, "LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")


def global_names(code: types.CodeType) -> list[str]:
    """The global variables that the code reads or writes."""
    return _named_by(code, "LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL")


def imported_modules(function: Any) -> list[str]:
    """The full names of the modules that a function imports as it runs."""
    package = function.__globals__.get("__package__") or ""
    return [
        f"{package.rsplit('.', level - 1)[0] if level else ''}.{name}".strip(".")
        for name, level in _imports(function.__code__)
    ]


@lru_cache(maxsize=4096)
def _imports(code: types.CodeType) -> list[tuple[str, int]]:
    """Each module as it is written, and the number of dots before it, which is loaded two steps earlier."""
    steps = instructions_of(code)
    pairs = zip(steps, steps[2:], strict=False)
    return [(step.argval, level.argval) for level, step in pairs if step.opname == "IMPORT_NAME"]


def member_names(code: types.CodeType) -> list[str]:
    """The names that the code may take from a module that it imports."""
    return _named_by(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")


def references(function: Any) -> dict[str, Any]:
    """The global and enclosed values that a function reads."""
    scope = function.__globals__
    values = {name: scope[name] for name in _named_by(function.__code__, "LOAD_GLOBAL") if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if cell != types.CellType():  # it is not empty
            values[name] = cell.cell_contents
    return values


@lru_cache(maxsize=4096)
def dotted_names(code: types.CodeType) -> list[tuple[str, ...]]:
    """Each global or enclosed name with the attributes that follow it, such as (np, random, normal)."""
    names: list[list[str]] = []
    is_open = False
    for step in instructions_of(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            names.append([step.argval])
            is_open = True
        elif is_open and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            names[-1].append(step.argval)
        else:
            is_open = False
    return sorted(set(map(tuple, names)))
