"""What an evaluator is shown of a simulated state: the same as the problem's environment would show."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.compiler import parts
from mctsplan.model.compiler.packing import pack
from mctsplan.model.compiler.parameters import Parameters
from mctsplan.model.compiler.program import Program
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.definition import State, copy_state, plain_observation
from mctsplan.model.interface import ModelInterface, serve
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random
from mctsplan.notices import notify
from mctsplan.threads import ignoring_warnings

_COMPARED_STEPS = 8

_compiles: dict[tuple[str, str], bool] = {}
"""Whether an `observe` compiles and agrees with Python, by its program's tag and the observation's type."""


class ObservationEncoder:
    """Gives an evaluator the observation of the simulated state."""

    form: tuple[tuple[int, ...], np.dtype[Any]] | None = None
    """The shape and type of an observation, if compiled code can write it."""

    def __init__(self, observe: Callable[[], Any]) -> None:
        self._observe = observe

    def look(self) -> Any:
        """A copy of the observation, which later steps do not change."""
        seen = self._observe()
        return seen.copy() if type(seen) is np.ndarray else copy_state(seen)

    def aim(self, target: ModelInterface) -> None:
        """Call after each `sync`. If there is a `form`, `target.observe` then writes at `target.key`."""


class CompiledEncoder(ObservationEncoder):
    """For a compiled model. `observe` is compiled by itself, and runs as Python if that fails."""

    def __init__(self, adapter: CompiledAdapter) -> None:
        assert adapter.source
        self._adapter, self._model = adapter, adapter.source.model
        self._fields = list(vars(adapter.source.read()))
        self._sources: Sources | None = None
        self._rules: int | None = None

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

    def aim(self, target: ModelInterface) -> None:
        if self._sources and not self._sources.is_current():
            self._read_code()
        if self._sources is None:
            return
        has_changed, interface = self._parameters.refresh(), self._adapter.interface
        target.point("parameters", self._parameters.packed.words)
        target.point("parameter_shapes", self._parameters.packed.shapes)
        target.state, target.state_shapes = interface.state, interface.state_shapes
        if has_changed or self._rules != self._adapter.rules:
            self._rules = self._adapter.rules
            self._compile(self._sources, target)
        if self.form:
            target.observe, target.observation_size = self._address, math.prod(self.form[0])

    def _compile(self, sources: Sources, target: ModelInterface) -> None:
        self.form = None
        first = self._model.observe(self._state_in(self._adapter.root.words))
        if not isinstance(first, np.ndarray | np.number | int | float):
            return
        first = np.asarray(first)
        program = Program(sources, self._parameters.packed.layout, self._adapter.root.layout, False)
        load = partial(program.load, target, parts.evaluator_input, first.dtype.name, title=".observe")
        if (key := (program.tag, first.dtype.name)) not in _compiles:
            _compiles[key] = self._agrees_with_python(load, target, first)
        if _compiles[key]:
            load()
            self.form, self._address = (first.shape, first.dtype), target.observe

    def _agrees_with_python(self, load: Callable[[], None], target: ModelInterface, first: Any) -> bool:
        """Whether `observe` compiles, and gives the same numbers as in Python for a few steps."""
        try:
            with ignoring_warnings():
                load()
        except (ProblemError, NotImplementedError):
            return self._fall_back("numba cannot compile it")
        root, rules, rng = self._adapter.root, Rules(self._model), Random(0)
        state, written, live = self._state_in(root.words), np.zeros(first.shape, first.dtype), target.state
        target.key, target.observation_size = written.ctypes.data, written.size
        target.requested = target.observe
        try:
            for _ in range(_COMPARED_STEPS):
                words = pack(vars(state), "state", root.layout).words
                target.point("state", words)
                serve.call(target.address)
                if not np.allclose(written, self._model.observe(state), rtol=1e-6, equal_nan=True):
                    return self._fall_back("compiled, it gives other numbers")
                if rules.step(state, rules.any_action(state, rng), rng)[1]:
                    break
        finally:
            target.state = live
        return True

    def _fall_back(self, reason: str) -> bool:
        notify(f"{self._adapter.traits.name}.observe runs as Python, which slows the search ({reason}).")
        return False

    def _state_in(self, words: Any) -> State:
        """With its fields in the model's own order, which `plain_observation` follows."""
        state = self._adapter.unpack(words)
        return State(**{name: getattr(state, name) for name in self._fields})
