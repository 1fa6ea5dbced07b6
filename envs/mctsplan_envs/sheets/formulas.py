"""Which of a sheet's formulas have no saved result. Libraries that cannot calculate store nothing, or 0."""

import ast
import operator
import re
from collections.abc import Callable
from functools import cache
from typing import Any

_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"([^>]*)><(?:\w+:)?f\b[^>]*?(?:/>|>([^<]*)</(?:\w+:)?f>)'
    rb"(?:<(?:\w+:)?v>([^<]*))?"
)
_NUMBER = re.compile(rb'<(?:\w+:)?c r="(\w+)"(?: s="\d+"| t="n")*><(?:\w+:)?v>([^<]+)')
_OPERATORS: dict[type, Callable[[Any, Any], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST = 200


def position_of(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def uncalculated_cells(xml: bytes, *, calculated: bool) -> dict[int, list[int]]:
    """The positions of the formulas without a result, by row.

    A saved 0 is recomputed if the formula is plain arithmetic. Otherwise it is trusted if the workbook says
    that it was `calculated`.
    """
    formulas = [formula for formula in _FORMULA.findall(xml) if b't="str"' not in formula[2]]
    numbers = cache(lambda: dict(_NUMBER.findall(xml)))
    positions: dict[int, list[int]] = {}
    for letters, line, _, text, value in formulas:
        if not value or (value == b"0" and not _is_zero(text, numbers, calculated)):
            positions.setdefault(int(line), []).append(position_of(letters))
    return positions


def _is_zero(formula: bytes, numbers: Callable[[], dict[bytes, bytes]], otherwise: bool) -> bool:
    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name(cell):
                return float(numbers()[cell.encode()])
            case ast.BinOp(left, sign, right):
                return _OPERATORS[type(sign)](value(left), value(right))
        raise ValueError

    if (
        len(formula) > _LONGEST
        or not re.fullmatch(rb"[-+*/() $.\dA-Z]+", formula)
        or re.search(rb"\d[A-Z]", formula)
    ):
        return otherwise
    try:
        return abs(value(ast.parse(formula.replace(b"$", b"").strip(), mode="eval").body)) < 1e-9
    except (SyntaxError, ValueError, KeyError, ZeroDivisionError):
        return otherwise
