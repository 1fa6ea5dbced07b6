"""What an evaluator is shown of a simulated state: the same as the problem's environment would show."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
import xxhash
from numba.core.errors import NumbaError

from mctsplan.errors import ProblemError
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.compiler.methods import Methods, methods_for
from mctsplan.model.compiler.packing import pack, unpack
from mctsplan.model.compiler.parameters import Parameters
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.definition import State, copy_state, plain_observation
from mctsplan.model.interface import ModelInterface
from mctsplan.model.rules import Rules
from mctsplan.native.intrinsics import pointer_to
from mctsplan.native.jit import Entry
from mctsplan.native.random import Random
from mctsplan.notices import notify
from mctsplan.threads import ignoring_warnings

WRONG_SIZE = "The model's observe() gave arrays of different sizes. Give each observation the same shape."
NOT_WHOLE = (
    "The model's observe() gave whole numbers at first, and now one that their type cannot hold. "
    "State the type: np.array([...], np.float32)."
)
_CHECKED_STEPS = 8

_lenses: dict[str, Entry | None] = {}
"""Compiled `observe` methods; None for one that must run as Python."""


class ObservationEncoder:
    form: tuple[tuple[int, ...], np.dtype[Any]] | None = None
    """The shape and type of an observation, if compiled code can write it."""

    def __init__(self, observe: Callable[[], Any]) -> None:
        self._observe = observe

    def look(self) -> Any:
        """An observation that later steps leave alone."""
        seen = self._observe()
        return seen.copy() if type(seen) is np.ndarray else copy_state(seen)

    def aim(self, lens: ModelInterface) -> None:
        """Follow the adapter's new root. Given a `form`, `lens.observe` then writes at `lens.key`."""


class CompiledEncoder(ObservationEncoder):
    """It compiles `observe` apart from the rules: most searches never call it, and it need not compile."""

    def __init__(self, adapter: CompiledAdapter) -> None:
        assert adapter.source
        self._adapter, self._model = adapter, adapter.source.model
        self._fields = list(vars(adapter.source.read()))
        self._sources: Sources | None = None
        self._rules: int | None = None
        self._entry: Entry | None = None
        self._read_code()
        self.aim(ModelInterface())

    def _read_code(self) -> None:
        self._sources = self._rules = self.form = None
        if hasattr(self._model, "observe"):
            try:
                self._sources = Sources(self._model, self._adapter.sources.checked, ["observe"])
                self._parameters = Parameters(self._model, self._sources)
            except ProblemError as error:
                self._fall_back(str(error))

    def look(self) -> Any:
        return plain_observation(self._model, self._state_in(self._adapter.arrays["state"]))

    def aim(self, lens: ModelInterface) -> None:
        if self._sources and not self._sources.is_current():
            self._read_code()
        if self._sources is None:
            return
        has_changed, interface = self._parameters.refresh(), self._adapter.interface
        lens.point("parameters", self._parameters.packed.words)
        lens.point("parameter_shapes", self._parameters.packed.shapes)
        lens.state, lens.state_shapes = interface.state, interface.state_shapes
        if has_changed or self._rules != self._adapter.rules:
            self._rules = self._adapter.rules
            self._compile(self._sources, lens)
        if self._entry and self.form:
            lens.observe, lens.observation_size = self._entry.address, math.prod(self.form[0])

    def _compile(self, sources: Sources, lens: ModelInterface) -> None:
        self.form = self._entry = None
        first = self._model.observe(self._state_in(self._adapter.root.words))
        if not isinstance(first, np.ndarray | np.number | int | float):
            return
        first, layouts = np.asarray(first), (self._parameters.packed.layout, self._adapter.root.layout)
        tag = xxhash.xxh3_128_hexdigest(repr((sources.digest, layouts, first.dtype)).encode())
        if tag not in _lenses:
            methods = partial(methods_for, tag, sources, layouts[0], layouts[1], False)
            title = f"{self._adapter.traits.name}.observe"
            key = None if sources.opaque else f"sight-{tag}"
            entry = Entry(lambda: _build(methods(), first.dtype.type), key, title)
            _lenses[tag] = entry if self._agrees(entry, lens, first) else None
        self._entry = _lenses[tag]
        self.form = (first.shape, first.dtype) if self._entry else None

    def _agrees(self, entry: Entry, lens: ModelInterface, first: Any) -> bool:
        """Whether it compiles, and along a few steps shows what Python does."""
        try:
            with ignoring_warnings():
                entry.call  # noqa: B018
        except (NumbaError, ProblemError, NotImplementedError, numba.core.errors.UnsupportedBytecodeError):
            return self._fall_back("numba cannot compile it")
        root, rules, rng = self._adapter.root, Rules(self._model), Random(0)
        state, written, live = self._state_in(root.words), np.zeros(first.shape, first.dtype), lens.state
        lens.key, lens.observation_size = written.ctypes.data, written.size
        try:
            for _ in range(_CHECKED_STEPS):
                words = pack(vars(state), "state", root.layout).words
                lens.point("state", words)
                entry.call(lens.address)
                if not np.allclose(written, self._model.observe(state), rtol=1e-6, equal_nan=True):
                    return self._fall_back("compiled, it gives other numbers")
                if rules.step(state, rules.any_action(state, rng), rng)[1]:
                    break
        finally:
            lens.state = live
        return True

    def _fall_back(self, reason: str) -> bool:
        notify(f"{self._adapter.traits.name}.observe runs as Python, which slows the search ({reason}).")
        return False

    def _state_in(self, words: Any) -> State:
        values = unpack(self._adapter.root._replace(words=words))
        return State(**{name: values[name] for name in self._fields})


def _build(methods: Methods, kind: type) -> Any:
    look, views = methods.own["observe"], methods.views
    is_whole = not issubclass(kind, np.floating)

    def observe(interface: ModelInterface) -> None:
        model, state = views(interface)
        seen = np.asarray(look(model, state))
        if seen.size != interface.observation_size:
            raise ProblemError(WRONG_SIZE)
        row = numba.carray(pointer_to(interface.key), interface.observation_size, kind)
        for place, number in enumerate(seen.flat):
            row[place] = number
            if is_whole and row[place] != number:
                raise ProblemError(NOT_WHOLE)

    observe.__qualname__ += methods.tag
    return observe
