"""The adapter for a compiled model."""

import copy
import ctypes
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash

from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Adapter, Traits, offered
from mctsplan.model.compiler import parts
from mctsplan.model.compiler.packing import Field, Packed, pack, unpack
from mctsplan.model.compiler.parameters import Parameters
from mctsplan.model.compiler.program import Program
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.counters import Counters, find_compiled_position
from mctsplan.model.definition import State, declared, is_checked, is_hidden, methods_of
from mctsplan.model.features import describe_compiled, places_in
from mctsplan.model.guards.guard import Guard
from mctsplan.model.guards.queries import require_unchanged_by_queries
from mctsplan.model.interface import ModelInterface
from mctsplan.model.rules import Rules
from mctsplan.model.simulator import UNKNOWN, Source
from mctsplan.native.random import Random
from mctsplan.native.structs import set_apart

_TRIAL_STEPS = 30
_QUERIED_STEPS = (0, 1, 3, 7, 15, 29)
_READ_ONLY = ("parameters", "particles")
_SIZED_BY_SEARCH = ("script", "script_vectors", "improved")


class CompiledAdapter(Adapter):
    """Packs a model's parameters and live state for its machine code, which it compiles when needed."""

    def __init__(
        self, interface: ModelInterface, source: Source, discount: float | None, checked: bool = False
    ) -> None:
        """`checked` adds the checks even where the model's class leaves them out."""
        model = source.model
        self._source, self._rules = source, Rules(model)
        self._read_code(checked or is_checked(model))
        self._layouts: Any = None
        self._declared: tuple[Field, ...] = ()
        if hasattr(model, "initial_state"):  # a compiled twin has none
            self._declared = self._pack_state(model.initial_state(Random(0))).layout
        self.method = source.method or "compiled model"
        rules = self._rules
        traits = Traits(
            source.name,
            rules.actions,
            rules.players,
            discount or float(getattr(model, "discount", 1.0)),
            rules.deterministic and not is_hidden(model),
            rules.masked,
            compiled=True,
            hidden=is_hidden(model),
            **declared(model),
            **offered(lambda name: name in methods_of(model) and hasattr(model, name)),
        )
        super().__init__(interface, traits)
        interface.in_python = False

    def _read_code(self, checked: bool) -> None:
        self.sources = Sources(self._rules.model, checked)
        self._parameters = Parameters(self._rules.model, self.sources)

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        source, interface = self._source, self.interface
        state = source.read()
        self.steps_left, self.repeats = source.steps_left, source.repeats
        if source.deterministic not in (None, self.traits.deterministic):
            self.traits = replace(self.traits, deterministic=bool(source.deterministic))

        if not self.sources.is_current():
            self._read_code(self.sources.checked)
        self._parameters.refresh()
        parameters, root = self._parameters.packed, self._pack_state(state)
        if (layouts := (self.sources.digest, parameters.layout, root.layout)) != self._layouts:
            with Guard(self._rules.model).watching() if self.sources.checked else nullcontext():
                self._try_in_python(state, root)
            self._program = Program(self.sources, parameters.layout, root.layout, interface.dimensions > 0)
            try:
                self._fill_interface()
            except ProblemError:
                Guard(self._rules.model).refuse_own_generators()
                raise
            self._layouts = layouts
            self._layout_digest = xxhash.xxh3_64_intdigest(repr(self._layouts).encode())
        self.root = root
        if self.arrays.get("parameters") is not parameters.words:
            self.provide("parameters", parameters.words)
            self.provide("parameter_shapes", parameters.shapes)
        self.provide("root", root.words)
        self.provide("state", root.words.copy())
        self.provide("state_shapes", root.shapes)
        interface.state_words, interface.root_player = len(root.words), self._rules.player(state)
        if not self.traits.hidden:
            interface.root_key = self.key()
        self.rules = hash((self._layout_digest, self._parameters.digest, *root.shapes.tolist(), source.epoch))

    def _fill_interface(self) -> None:
        self._program.load(self.interface, parts.basics)

    def load_improve(self) -> None:
        self._program.load(self.interface, parts.local_search, title=".improve")

    def load_for_games(self) -> None:
        self._program.load(self.interface, parts.heuristics, title="'s heuristics")

    def load_features(self, *, with_omitted: bool = False) -> None:
        self.provide("feature_places", places_in(self.root))
        self.provide_features(len(self.arrays["feature_places"]))
        self.interface.describe = describe_compiled.address

    def outline(self) -> Any:
        words = self.arrays["state"]
        outline = words.tolist()
        for field in self.root.layout:
            if field.dtype == "float64" and not field.dimensions:
                outline[field.place] = words.view(np.float64).item(field.place)
        return outline

    def take_counters(self, counters: Counters) -> None:
        super().take_counters(counters)
        if counters:
            self.interface.counter_words = sum(1 << word for (word,) in counters.paths if word < 63)
            self.interface.find_position = find_compiled_position.address

    def unpack(self, words: Any) -> State:
        """The state that is packed in these words."""
        return State(**unpack(self.root._replace(words=words)))

    def playout_length(self, most: int) -> int:
        interface = self.interface
        if interface.dimensions:
            return super().playout_length(most)
        self.rewind()
        interface.start, interface.stop, interface.scripted = 0, most, False
        self._serve(interface.roll_out)
        return interface.stop

    def replica(self, interface: ModelInterface) -> "CompiledAdapter":
        """The same model and root behind another interface, for another thread."""
        other = copy.copy(self)
        other.interface, other.arrays = interface, {}
        other.imitate(self)
        return other

    def imitate(self, original: "CompiledAdapter") -> None:
        """Bring a replica up to date. It keeps its generators, and the arrays that its search has sized."""
        interface, arrays = self.interface, self.arrays
        vars(self).update(vars(original), interface=interface, arrays=arrays)
        generators = copy.copy(interface.rng), copy.copy(interface.env_rng)
        ctypes.memmove(interface.address, original.interface.address, ctypes.sizeof(ModelInterface))
        interface.rng, interface.env_rng = generators
        interface.first_particle = interface.rng.integers(2**31)
        for field in original.arrays.keys() | arrays.keys():
            if field not in _SIZED_BY_SEARCH:
                array = original.arrays[field]
                self.provide(field, array if field in _READ_ONLY else set_apart(array.copy()))
            elif field in arrays:
                self.provide(field, arrays[field])

    def _pack_state(self, state: Any) -> Packed:
        if not isinstance(state, State):
            raise ProblemError(
                f"{self._rules.name}'s state is {state!r}. A compiled model needs a mctsplan.State: "
                "return State(name=value, ...) from initial_state."
            )
        return pack(vars(state), "state", self._declared)

    def _try_in_python(self, root: State, packed: Packed) -> None:
        """Play a few steps in Python first, where a mistake gives a traceback and not a wrong number."""
        rules, state, rng = self._rules, root.copy(), Random(0)
        if not (rules.actions.bounded or self.traits.has_proposal):
            return
        for step in range(_TRIAL_STEPS):
            if hasattr(rules.model, "key"):
                rules.key(state.copy())
            action = rules.any_action(state.copy(), rng)
            if self.sources.checked and step in _QUERIED_STEPS:
                require_unchanged_by_queries(rules, state, action)
            _, done = rules.step(state, action, rng)
            require_same_layout(f"{rules.name}.step", root, packed, state)
            if done:
                return
            rules.player(state)


def require_same_layout(method: str, first: State, packed: Packed, later: State) -> None:
    """Refuse a method that changes the fields, types or shapes of `first`, which compiled code cannot do."""
    now = pack(vars(later), "state", packed.layout)
    if now.layout == packed.layout and np.array_equal(now.shapes, packed.shapes):
        return
    kinds = {field.name: field.dtype for field in packed.layout}
    for field in vars(first).keys() - vars(later).keys():
        raise ProblemError(f"{method} removes state.{field}. A compiled model's state keeps its fields.")
    for field, value in vars(later).items():
        if not hasattr(first, field):
            raise ProblemError(f"{method} adds state.{field}. Give it a value in initial_state.")
        start = getattr(first, field)
        if np.shape(value) != np.shape(start):
            raise ProblemError(
                f"{method} reshapes state.{field} from {np.shape(start)} to {np.shape(value)}. "
                "Give it its largest shape in initial_state, and count the used part in another field."
            )
        if not np.can_cast(np.asarray(value).dtype, kinds[field], "same_kind"):
            raise ProblemError(
                f"{method} stores {value!r} in state.{field}, which starts as {start!r}. "
                "A field keeps its first type: start a fraction as 0.0, not 0."
            )
