"""Where compiled arithmetic on whole numbers would differ from Python's, which never overflows."""

import operator
from collections import defaultdict
from typing import Any

from numba import types
from numba.core import cgutils, ir

TOO_LARGE = (
    "a whole number overflows 64 bits. Compute with floats, or if it is meant to wrap around, mask it with &"
)
BAD_SHIFT = "a number is shifted by other than 0 to 63 places. For more than 64 bits, use an array"
BAD_POWER = "a power of whole numbers is a fraction or overflows 64 bits. Make its base a float"

_ARITHMETIC = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_SHIFTS = (operator.lshift, operator.rshift)
_BITWISE = (operator.and_, operator.or_, operator.xor, *_SHIFTS)


def operator_of(expr: Any) -> Any:
    if expr.op == "inplace_binop":
        return expr.immutable_fn
    return expr.fn if expr.op == "binop" else None


def used_as_bits(function: Any, typemap: Any) -> set[str]:
    """The variables that come from or go into a bit operation, where overflow is intended."""
    inputs, outputs = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    operands, results = [], []
    for inst in (inst for block in function.blocks.values() for inst in block.find_insts(ir.Assign)):
        value, target = inst.value, inst.target.name
        is_expression = isinstance(value, ir.Expr)
        names = [
            one.name for one in (value.list_vars() if is_expression else [value]) if isinstance(one, ir.Var)
        ]
        if not is_expression or operator_of(value) in _ARITHMETIC:
            inputs[target] += names
            for name in names:
                outputs[name].append(target)
        elif operator_of(value) in _BITWISE or _takes_bits(value, typemap):
            operands += names
            results += [target] * (operator_of(value) is not operator.mod)
    return _reached(operands, inputs) | _reached(results, outputs)


def _reached(waiting: list[str], links: dict[str, list[str]]) -> set[str]:
    found: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += links[name]
    return found


def _takes_bits(expr: Any, typemap: Any) -> bool:
    """Whether this calls `mctsplan.bits`, casts to a NumPy integer, or takes a remainder by a power of 2."""
    if operator_of(expr) is operator.mod:
        return isinstance(expr.static_rhs, int) and expr.static_rhs.bit_count() == 1
    callee = typemap[expr.func.name] if expr.op == "call" else None
    if isinstance(callee, types.NumberClass):
        return isinstance(callee.instance_type, types.Integer)
    return getattr(getattr(callee, "typing_key", None), "__module__", None) == "mctsplan.native.bits"


def fault(builder: Any, operation: Any, left: Any, right: Any, may_wrap: bool) -> tuple[Any, str] | None:
    """Code that tells whether this operation on two int64 goes wrong, and the message for that."""
    if operation in _SHIFTS:
        return builder.icmp_unsigned(">", right, right.type(63)), BAD_SHIFT
    if operation in _ARITHMETIC and not may_wrap:
        result = getattr(builder, f"{_ARITHMETIC[operation]}_with_overflow")(left, right)
        return builder.extract_value(result, 1), TOO_LARGE
    if operation is operator.pow and not may_wrap:
        double = cgutils.ir.DoubleType()
        power, size = (builder.module.declare_intrinsic(name, [double]) for name in ("llvm.pow", "llvm.fabs"))
        exact = builder.call(
            size, [builder.call(power, [builder.sitofp(one, double) for one in (left, right)])]
        )
        is_small, is_large = (
            builder.fcmp_ordered("<", exact, double(1)),
            builder.fcmp_ordered(">=", exact, double(2.0**63)),
        )
        return builder.or_(builder.and_(is_small, cgutils.is_not_null(builder, left)), is_large), BAD_POWER
    return None
