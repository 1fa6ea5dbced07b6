"""A model's machine code: its methods, wrapped into the functions of a `ModelInterface`."""

from functools import partial
from typing import Any

import xxhash
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mctsplan.model.compiler.diagnostics import explaining
from mctsplan.model.compiler.methods import Layout, Methods, methods_for
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.interface import ModelInterface
from mctsplan.native.jit import Entry

_methods: dict[str, Methods] = {}
_entries: dict[str, Entry] = {}


class Program:
    """Compiles a model for one layout of its parameters and state, a part at a time.

    A part is a function that takes the model's `Methods`, and returns functions by the field of the interface
    that each fills. Each part is compiled and cached by itself, so a search waits only for those it uses.
    """

    def __init__(self, sources: Sources, parameters: Layout, state: Layout, vectors: bool) -> None:
        self._sources, self._layouts, self._vectors = sources, (parameters, state), vectors
        self.tag = xxhash.xxh3_128_hexdigest(repr((sources.digest, parameters, state, vectors)).encode())
        """Equal tags mean equal machine code."""

    def load(self, interface: ModelInterface, part: Any, *arguments: Any, title: str = "") -> None:
        """Point the interface at the functions of `part(methods, *arguments)`.

        `title` follows the model's name in the notice that it is being compiled.
        """
        sources, key = self._sources, "-".join(["model", part.__name__, *map(str, arguments), self.tag])
        with explaining(sources.name):
            if key not in _entries:
                build = partial(self._filler, part, arguments, key)
                entry = Entry(build, None if sources.opaque else key, sources.name + title)
                entry.call  # noqa: B018 - compile now, while the model's globals match the digest
                _entries.setdefault(key, entry)
            _entries[key].call(interface.address)

    def _filler(self, part: Any, arguments: tuple[Any, ...], key: str) -> Any:
        """A function that writes the addresses of the part's functions into an interface."""
        if self.tag not in _methods:
            _methods[self.tag] = methods_for(self.tag, self._sources, *self._layouts, self._vectors)
        methods = _methods[self.tag]
        functions = part(methods, *arguments)
        set_addresses = _address_setter({field: one and methods.jit(one) for field, one in functions.items()})

        def fill(interface: ModelInterface) -> None:
            set_addresses(interface)

        fill.__qualname__ += key.replace("-", "_")
        return fill


def _address_setter(functions: dict[str, Any]) -> Any:
    """A compiled call that sets each of these fields to its jitted function's address, or to 0 for None."""

    @intrinsic
    def set_addresses(typing: Any, interface: Any) -> Any:
        for function in filter(None, functions.values()):
            typing.resolve_function_type(types.Dispatcher(function), (interface,), {})

        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            for field, function in functions.items():
                address = cgutils.intp_t(0)
                if function:
                    compiled = function.overloads[(interface,)]
                    context.add_linking_libs([compiled.library])
                    declared = context.declare_function(builder.module, compiled.fndesc)
                    address = builder.ptrtoint(declared, cgutils.intp_t)
                context.get_setattr(field, types.none(interface, types.int64))(builder, (args[0], address))
            return context.get_dummy_value()

        return types.none(interface), generate

    return set_addresses
