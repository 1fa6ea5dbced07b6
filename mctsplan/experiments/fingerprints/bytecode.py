"""Reading from a function's bytecode which variables it uses and which modules it imports."""

import dis
from functools import lru_cache
from itertools import takewhile
from types import CodeType
from typing import Any, NamedTuple

from mctsplan.model.bytecode import codes_in

_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_CELL_LOADS = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")


class Use(NamedTuple):
    """A variable, and the attributes that are read from it in a row: `np.random.rand`."""

    name: str
    attributes: tuple[str, ...]
    is_global: bool
    """If false, it is a variable of an enclosing function."""


class Import(NamedTuple):
    module: str
    level: int
    members: tuple[str, ...]


def code_contents(code: CodeType) -> tuple[Any, ...]:
    """Everything in a code object except its file and line numbers. The constants may hold more code."""
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return code.co_code + code.co_exceptiontable, repr((len(code.co_code), counts, names)), code.co_consts


@lru_cache(maxsize=4096)
def references(code: CodeType) -> tuple[list[Use], list[Import]]:
    uses: list[Use] = []
    imports: list[Import] = []
    for inner in codes_in(code):
        steps = [step for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG"]
        for place, step in enumerate(steps):
            is_global = step.opname in _GLOBAL_LOADS
            if is_global or (step.opname in _CELL_LOADS and step.argval in code.co_freevars):
                later = (steps[at] for at in range(place + 1, len(steps)))
                reads = takewhile(lambda one: one.opname in _ATTRIBUTE_LOADS, later)
                uses.append(Use(step.argval, tuple(one.argval for one in reads), is_global))
            elif step.opname == "IMPORT_NAME":
                imports.append(Import(step.argval, steps[place - 2].argval, steps[place - 1].argval or ()))
    return list(dict.fromkeys(uses)), imports
