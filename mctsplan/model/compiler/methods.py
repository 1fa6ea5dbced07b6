"""A model's methods in the form that compiled functions can call."""

from typing import Any, NamedTuple

from mctsplan.model.compiler import overloads  # noqa: F401
from mctsplan.model.compiler.copier import Copier
from mctsplan.model.compiler.packing import Field
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.compiler.views import view, view_type
from mctsplan.model.interface import ModelInterface
from mctsplan.native.jit import bind_method

Layout = tuple[Field, ...]


class Methods(NamedTuple):
    """A model's methods as numba can call them, and the means to add more functions to them."""

    tag: str
    """Goes into the names of compiled functions, to keep different models' apart."""
    vectors: bool
    own: dict[str, Any]
    """The jitted methods that the search calls, by name."""
    views: Any
    """Compiled code calls `views(interface)` to get the `self` and the `state` that those take."""
    jit: Any
    """Compiles a function that may call them. `inline` also merges it into its callers."""
    inline: Any
    name: str
    checked: bool

    def check(self, make: Any, *arguments: Any) -> Any:
        """The function that `make`, from `result_checks`, builds; a no-op for an unchecked model."""
        return make(self.name, *arguments, self.inline) if self.checked else self.inline(_pass)


def _pass(*_: Any) -> None:
    pass


def methods_for(tag: str, sources: Sources, parameters: Layout, state: Layout, vectors: bool) -> Methods:
    copier = Copier(tag, sources)
    model_type = view_type(f"model_{tag}", parameters, writable=False)
    state_type = view_type(f"state_{tag}", state, writable=True)

    def inline(function: Any) -> Any:
        return copier.jit(function, forceinline=True)

    own = {name: inline(method) for name, method in sources.methods.items() if name in sources.called}
    for name, method in sources.methods.items():
        function = copier.jit(method).py_func
        function.must_answer = name in own and name not in ("perturb", "resample")
        bind_method(type(model_type), name, function, **copier.options)

    @inline
    def views(interface: ModelInterface) -> Any:
        return view(model_type, interface.parameters, interface.parameter_shapes), view(
            state_type, interface.state, interface.state_shapes
        )

    return Methods(tag, vectors, own, views, copier.jit, inline, sources.name, sources.checked)
