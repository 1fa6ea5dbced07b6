"""Errors in compiled code that say where they happened.

numba returns an error as a pointer to a record of its class and arguments. Each function of a model that the
error leaves wraps that record in another, which holds the line. Python unwraps them when the error arrives.
"""

from types import CodeType
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import callconv, cgutils
from numba.core.callconv import excinfo_ptr_t, excinfo_t

from mctsplan.errors import ProblemError

_WRAPPED = cgutils.int32_t(0x6D637473)
"""As a record's `alloc_flag`, it marks a wrapper. numba frees every record whose flag is above 0."""
_PICKLE, _INNER, _UNWRAP, _FLAG = 0, 2, 3, 4


class Place(NamedTuple):
    function: str
    file: str
    line: int

    @classmethod
    def at(cls, code: CodeType, line: int) -> "Place":
        return cls(code.co_qualname.rpartition("<locals>.")[2], code.co_filename, line)

    def __str__(self) -> str:
        return f"{self.function} ({self.file}, line {self.line})"


class ModelIndexError(ProblemError, IndexError):
    """A model used an index outside an array."""


class ModelRecursionError(ProblemError, RecursionError):
    """A model's functions called each other without end."""


_REMEDIES = {
    IndexError: (ModelIndexError, "Keep the index within the array, or make the array larger."),
    RecursionError: (ModelRecursionError, "Give the recursion an end, or write it as a loop."),
}


def located(kind: type[BaseException], arguments: tuple[Any, ...], places: list[Place]) -> BaseException:
    """The error, with its places in its message, innermost first. A class of the user's gets a note."""
    where = "In " + ", called from ".join(map(str, dict.fromkeys(places)))
    text = " ".join(map(str, arguments)).rstrip(". ") or kind.__name__
    if kind in _REMEDIES:
        kind, remedy = _REMEDIES[kind]
        return kind(f"{where}: {text}. {remedy}")
    if kind in (ProblemError, ValueError, TypeError, KeyError, ZeroDivisionError, AssertionError):
        return kind(f"{where}: {text}.")
    error = kind(*arguments)
    error.add_note(f"{where}.")
    return error


class _Wrapper(BaseException):
    """numba calls this class to make the exception, and gets the wrapped one."""

    def __new__(cls, *arguments: Any) -> Any:
        kind, places = cls, list[Place]()
        while kind is cls:
            place, (kind, arguments, _) = arguments
            places.insert(0, place)
        return located(kind or RuntimeError, arguments, places)


class TracingBuilder(ir.IRBuilder):
    """Adds `place` to every error that the code being built returns."""

    context: Any
    place: Place | None = None

    def ret(self, value: Any) -> Any:
        is_other_constant = isinstance(value, ir.Constant) and value != callconv.RETCODE_USEREXC
        if self.place and not is_other_constant:
            # numba puts the unwrapped error where the arguments hold an LLVM value.
            template = _Wrapper, (self.place, self.context.get_dummy_value()), None
            record = self.context.get_python_api(self).serialize_object(template)
            slot = self.function.args[1]
            wrapped = self.call(_wrap(self.context, self.module), [value, self.load(slot), record])
            self.store(wrapped, slot)
        return super().ret(value)


def define(module: Any, name: str, result: Any, *parameters: Any) -> tuple[Any, Any]:
    """A seldom-called function that modules share, and a builder for its body if it has none yet."""
    function = cgutils.get_or_insert_function(module, ir.FunctionType(result, parameters), f"mctsplan.{name}")
    if not function.is_declaration:
        return function, None
    function.linkage = "linkonce_odr"
    function.attributes.add("noinline")
    function.attributes.add("cold")
    return function, ir.IRBuilder(function.append_basic_block())


def _wrap(context: Any, module: Any) -> Any:
    """(status, error, template) → the error in a copy of the template, unless that place is in it already."""
    function, builder = define(module, "wrap", excinfo_ptr_t, cgutils.int32_t, excinfo_ptr_t, excinfo_ptr_t)
    if not builder:
        return function
    status, error, template = function.args
    with builder.if_then(builder.icmp_signed("<", status, callconv.RETCODE_USEREXC)):
        builder.ret(error)
    wrapper, cursor = builder.load(template), cgutils.alloca_once_value(builder, error)
    look, compare, add = (function.append_basic_block() for _ in range(3))
    builder.branch(look)

    builder.position_at_end(look)
    record = builder.load(builder.load(cursor))
    builder.cbranch(builder.icmp_signed("==", builder.extract_value(record, _FLAG), _WRAPPED), compare, add)

    builder.position_at_end(compare)
    pickles = (builder.extract_value(one, _PICKLE) for one in (record, wrapper))
    with builder.if_then(builder.icmp_unsigned("==", *pickles)):
        builder.ret(error)
    builder.store(builder.bitcast(builder.extract_value(record, _INNER), excinfo_ptr_t), cursor)
    builder.branch(look)

    builder.position_at_end(add)
    for field, pointer in ((_INNER, error), (_UNWRAP, _unwrap(context, module))):
        wrapper = builder.insert_value(wrapper, builder.bitcast(pointer, cgutils.voidptr_t), field)
    memory = context.nrt.allocate_unchecked(builder, cgutils.intp_t(context.get_abi_sizeof(excinfo_t)))
    memory = builder.bitcast(memory, excinfo_ptr_t)
    builder.store(builder.insert_value(wrapper, _WRAPPED, _FLAG), memory)
    builder.ret(memory)
    return function


def _unwrap(context: Any, module: Any) -> Any:
    """The inner record → a Python tuple that holds its (class, arguments, location)."""
    function, builder = define(module, "unwrap", cgutils.voidptr_t, cgutils.voidptr_t)
    if builder:
        python, convention = context.get_python_api(builder), context.call_conv
        inner = builder.bitcast(function.args[0], excinfo_ptr_t)
        status = convention._get_return_status(builder, callconv.RETCODE_USEREXC, inner)
        builder.ret(python.tuple_pack([convention.unpack_exception(builder, python, status)]))
    return function
