"""Halves the time that compiling takes.

numba optimises each function together with all that it calls, and makes machine code of it, and then does
both again for each caller. For a function that only compiled code calls, that work is wasted. Here it waits
until the function has been linked into one that Python calls.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from mctsplan.native.shortcuts import replaced

_PYTHON_WRAPPER = "_ZN7cpython"
_ENVIRONMENT, _RECURSION = "_ZN08NumbaEnv", ".numba.unresolved"


def calls_by_address(library: JITCodeLibrary) -> bool:
    """Functions that call each other do. That needs machine code, which this process alone has."""
    return any(variable.name.startswith(_RECURSION) for variable in library._final_module.global_variables)


class _Library(JITCodeLibrary):
    _is_deferred = is_recursive = False
    _final_module: llvm.ModuleRef

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        """numba also builds a pass manager for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        module = self._final_module
        is_called = any(function.name.startswith(_PYTHON_WRAPPER) for function in module.functions)
        self._is_deferred = not (is_called or self.is_recursive or calls_by_address(self))
        if not self._is_deferred:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        """numba still gets a place for the function's environment, which it fills at once."""
        module = self._final_module
        if self._is_deferred:
            names = (item.name for item in module.global_variables if item.name.startswith(_ENVIRONMENT))
            self._final_module = llvm.parse_assembly(
                "".join(f'@"{n}" = common global ptr null\n' for n in names)
            )
            self._final_module.triple, self._final_module.data_layout = module.triple, module.data_layout
        super()._finalize_final_module()
        self._stand_in, self._final_module = self._final_module, module

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        if self._is_deferred and any(function.name == name for function in self._final_module.functions):
            self._get_module_for_linking()
            self._is_deferred = False
            super()._optimize_final_module()
            super()._finalize_final_module()
        return int(super().get_pointer_to_function(name))


@contextmanager
def deferring() -> Iterator[None]:
    """Hold numba's compiler lock around this."""
    rtsys.initialize(cpu_target.target_context)
    with replaced(cpu_target.target_context.codegen(), "_library_class", _Library):
        yield
