"""numba's compiler, with the checks that turn a mistake in a model into an error."""

from functools import cached_property
from typing import Any

from numba import types
from numba.core import cgutils, compiler, ir, lowering, typed_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import register_pass

from mctsplan.errors import ProblemError
from mctsplan.model.compiler import overflow, stores
from mctsplan.model.compiler.views import ViewType
from mctsplan.native.lowering import StructType
from mctsplan.native.random import EMPTY_RANGE, ONLY_RNG
from mctsplan.native.runaway import allow_interrupt, require_stack
from mctsplan.native.tracing import Place, TracingBuilder, located

_GENERATORS = ("numba_get_np_random_state", "numba_get_py_random_state")
"""What numba's versions of `numpy.random` and `random` call."""
_INTERRUPT_INTERVAL = 128
"""The iterations of a loop between two checks for Ctrl-C."""


def _place(function: Any, line: int) -> Place | None:
    """The user's line to name in an error, or None in the toolkit's own wrapping functions."""
    return Place.at(function.__code__, line) if getattr(function, "is_users", False) else None


class _Lower(lowering.Lower):
    """Refuses draws from any generator but `rng`. This check costs nothing at run time."""

    def lower_inst(self, inst: Any) -> None:
        linked = len(self.library._linking_libraries)
        super().lower_inst(inst)
        libraries = self.library._linking_libraries[linked:]
        if any(name in self.module.globals for name in _GENERATORS) or any(map(_draws, libraries)):
            raise self._error(f"a number is drawn from numpy.random or random. {ONLY_RNG}")

    def _lower_call_RecursiveCall(self, *arguments: Any) -> Any:
        self.library.is_recursive = True  # numba's specialisations for constant arguments may call it too
        return super()._lower_call_RecursiveCall(*arguments)

    def _error(self, message: str) -> BaseException:
        """An error that names the present line, and the user's functions that call this one."""
        function, callers = self.func_ir.func_id.func, self.context.typing_context.callstack
        places = [_place(function, self.loc.line)]
        for caller in (frame.func_id.func for frame in callers):
            places.append(None if caller is function else _place(caller, caller.__code__.co_firstlineno))
        return located(ProblemError, (message,), [place for place in places if place])


def _draws(library: Any) -> bool:
    return any(function.name in _GENERATORS for function in library._final_module.functions)


class _CheckedLower(_Lower):
    """Also adds run-time checks: of stores, overflow, recursion depth, missing returns and Ctrl-C."""

    def setup_function(self, fndesc: Any) -> None:
        super().setup_function(fndesc)
        self.builder = TracingBuilder(self.entry_block)
        self.builder.context = self.context
        self._function = self.func_ir.func_id.func
        self._iterations = cgutils.alloca_once_value(self.builder, cgutils.intp_t(0))

    @cached_property
    def _loop_heads(self) -> set[int]:
        return {id(self.blocks[label]) for label in compute_cfg_from_blocks(self.func_ir.blocks).loops()}

    @cached_property
    def _bits(self) -> set[str]:
        return overflow.used_as_bits(self.func_ir, self.fndesc.typemap)

    def post_block(self, block: Any) -> None:
        self.builder.place = None
        super().post_block(block)

    def lower_inst(self, inst: Any) -> None:
        self.builder.place = _place(self._function, inst.loc.line)
        if self.builder.place:
            self._check(inst)
        super().lower_inst(inst)

    def _check(self, inst: Any) -> None:
        if inst.is_terminator and id(self._cur_ir_block) in self._loop_heads:
            self._count_iteration()
        if isinstance(inst, ir.SetAttr):
            if isinstance(owner := self.typeof(inst.target.name), ViewType) and inst.attr in owner.fields:
                self._check_store(owner.field_type(inst.attr), inst.value, inst.attr)
        elif isinstance(inst, ir.SetItem | ir.StaticSetItem):
            self._check_flat(inst.target, inst.index if isinstance(inst, ir.SetItem) else inst.index_var)
            self._check_store(stores.item_type(self.typeof(inst.target.name)), inst.value)
        elif isinstance(inst, ir.Return):
            self._check_answer(inst.value)
        elif isinstance(inst, ir.Assign) and isinstance(inst.value, ir.Expr):
            self._check_expression(inst.value, inst.target.name)

    def _check_expression(self, expr: Any, target: str) -> None:
        if expr.op == "call":
            self._check_call(self.typeof(expr.func.name), expr)
        elif expr.op in ("getitem", "static_getitem"):
            self._check_flat(expr.value, expr.index if expr.op == "getitem" else expr.index_var)
        elif operation := overflow.operator_of(expr):
            self._check_arithmetic(operation, expr, target)

    def _check_arithmetic(self, operation: Any, expr: Any, target: str) -> None:
        signature = self.fndesc.calltypes[expr]
        if signature.return_type == types.int64 and all(
            isinstance(one, types.Integer) for one in signature.args
        ):
            left, right = (self._cast_var(operand, types.int64) for operand in (expr.lhs, expr.rhs))
            may_wrap = self._function.makes_keys or target in self._bits
            if fault := overflow.fault(self.builder, operation, left, right, may_wrap):
                self._refuse(*fault)

    def _check_call(self, callee: Any, expr: Any) -> None:
        if isinstance(callee, types.RecursiveCall):
            require_stack(self.context, self.builder)
            allow_interrupt(self.context, self.builder)
        elif isinstance(callee, types.BoundFunction) and expr.args and not expr.kws:
            method = str(callee.typing_key[-1] if isinstance(callee.typing_key, tuple) else callee.typing_key)
            if method == "integers" and isinstance(callee.this, StructType):
                given = [arg for arg in expr.args if isinstance(self.typeof(arg.name), types.Number)]
                *_, low, high = cgutils.intp_t(0), *(self._cast_var(arg, types.int64) for arg in given)
                self._refuse(self.builder.icmp_signed(">=", low, high), EMPTY_RANGE)
            elif method.endswith("fill") and isinstance(callee.this, types.Array):
                self._check_store(callee.this.dtype, expr.args[0])

    def _count_iteration(self) -> None:
        builder = self.builder
        iterations = builder.add(builder.load(self._iterations), cgutils.intp_t(1))
        builder.store(iterations, self._iterations)
        is_due = cgutils.is_null(builder, builder.and_(iterations, cgutils.intp_t(_INTERRUPT_INTERVAL - 1)))
        with cgutils.if_unlikely(builder, is_due):
            allow_interrupt(self.context, builder)

    def _check_answer(self, value: Any) -> None:
        """numba lets a function that returns a value on one path return None on another."""
        kind = self.typeof(value.name)
        if self._function.must_answer and isinstance(kind, types.Optional):
            answer = self.context.make_helper(self.builder, kind, self.loadvar(value.name))
            self._refuse(self.builder.not_(answer.valid), "nothing is returned. End every path with a return")

    def _check_store(self, target: Any, value: Any, field: str | None = None) -> None:
        source = self.typeof(value.name)
        if message := stores.complaint(target, source, field):
            fits = stores.fits(self.context, self.builder, target, source, self.loadvar(value.name))
            self._refuse(self.builder.not_(fits), message)

    def _check_flat(self, container: Any, index: Any) -> None:
        """Check an index into `array.flat`, for which numba has no bounds check and no negative indices."""
        if isinstance(kind := self.typeof(container.name), types.NumpyFlatType):
            length = self.context.get_function(len, types.intp(kind))
            size, place = (
                length(self.builder, [self.loadvar(container.name)]),
                self._cast_var(index, types.intp),
            )
            self._refuse(self.builder.icmp_unsigned(">=", place, size), "index is out of bounds", IndexError)

    def _refuse(self, condition: Any, message: str, kind: type[Exception] = ProblemError) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, kind, (message,))


def _compiler(lower: type) -> type:
    @register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name, lowering_class = f"mctsplan{lower.__name__}", lower

    class Compiler(compiler.Compiler):
        def define_pipelines(self) -> list[Any]:
            (pipeline,) = super().define_pipelines()
            usual = typed_passes.NativeLowering
            pipeline.passes = [(Lowering if one is usual else one, text) for one, text in pipeline.passes]
            pipeline.finalize()
            return [pipeline]

    return Compiler


OPTIONS: dict[bool, dict[str, Any]] = {
    False: {"pipeline_class": _compiler(_Lower)},
    True: {"pipeline_class": _compiler(_CheckedLower), "boundscheck": True},
}
"""For `numba.njit`, by whether the model is checked."""
