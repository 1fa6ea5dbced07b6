"""A model that runs as Python, as the search sees it."""

import copy
import pickle
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import cloudpickle
import numpy as np
import xxhash
from numpy.typing import NDArray

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.python_state.digests import Outline, hash_outline
from mctsplan.adapters.python_state.introspection import attributes
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.definition import (
    State,
    copy_state,
    declared,
    is_checked,
    is_hidden,
    observation_of,
    plain_observation,
)
from mctsplan.model.generators import GENERATORS, reseed
from mctsplan.model.guards.contents import generators_in, objects_in
from mctsplan.model.guards.guard import Guard
from mctsplan.model.guards.queries import require_unchanged_by_queries
from mctsplan.model.guards.steps import Repeater, step_exactly, whole_arrays
from mctsplan.model.rules import Rules
from mctsplan.model.simulator import UNKNOWN, Simulator, Source
from mctsplan.native.random import Random
from mctsplan.notices import notify
from mctsplan.side_effects import no_side_effects, simulated

STEP_METHODS = ("step", "legal_actions", "player", "key")


class ModelSimulator(Simulator):
    """Simulates a model in Python. Hooks are given its state as their observation.

    Unless the model is unchecked, it runs under the guards, and the globals that it changes are rewound.
    """

    method = "Python model"

    def __init__(self, source: Source, env_rng: Random, is_alone: bool = False) -> None:
        """`is_alone` says that there is no hook or evaluator, so only the model's code runs in a search."""
        source.read()  # drawing the first state may set up variables that the guards must see
        self._source, self._rules = source, Rules(source.model)
        self.name, self.actions, self.players = source.name, self._rules.actions, self._rules.players
        self.hidden = is_hidden(source.model)
        self.observation_space = getattr(source.model, "observation_space", None)
        self.deterministic, self.masked = self._rules.deterministic and not self.hidden, self._rules.masked
        self.discount = float(getattr(source.model, "discount", 1.0))
        vars(self).update(declared(source.model))
        self._env_rng = env_rng
        self._guard, self._repeater = Guard(source.model, is_alone), Repeater(self._rules)
        self._checked, self._epoch = is_checked(source.model), source.epoch
        self._shared = _globals_of(source) if self._checked else None
        self._holds_generators, self._is_unrepeatable, self._steps = False, False, 0
        self._next_query_check = 0
        """The step at which queries are next checked. It doubles, so the checks soon cost little."""
        self._generators: list[Any] = []
        self.sync()
        self.snapshot_bytes = 4 * len(_pickled(self._root))

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        live, self._shared_root = self._source.read(), self._shared and self._shared.save()
        self._root, self.steps_left = copy_state(live), self._source.steps_left
        held = list(objects_in(live))
        self._real_generators = [one for one in held if isinstance(one, GENERATORS)]
        if self._real_generators:
            self._holds_generators, self.deterministic = True, False
        self._whole_arrays = whole_arrays(live) if self._checked else []
        if self._guard.has_changed() or self._epoch != self._source.epoch:
            self.rules, self._epoch = self.rules + 1, self._source.epoch
        if self._checked and (culprit := self._guard.unrepeatable()):
            notify(f"{culprit}, so the model counts as having chance, and nothing about it is proven.")
            self._is_unrepeatable, self.deterministic = True, False
        self._repeats_steps = self._checked and not self._guard.sees_all_chance(held)
        self.rewind()

    @contextmanager
    def isolated(self) -> Iterator[None]:
        if (shared := self._shared) is None:
            yield
            return
        with no_side_effects(self.name), shared.kept(), self._guard.watching(self._real_generators):
            yield
        shared.require_no_new_generator()
        if shared.changed and self.hidden:
            raise shared.refusal("the states of a belief cannot each have their own")
        if shared.has_grown:
            raise RestartSearch

    def rewind(self) -> None:
        self._restore(self._root, self._shared_root)

    @simulated
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        state, env_rng = self.observation, self._env_rng
        if self._holds_generators:
            self._reseed_generators()
        if self._is_unrepeatable:
            env_rng.random()  # the search takes a step that draws nothing to be deterministic
        if self._checked and self._steps >= self._next_query_check:
            self._next_query_check = 2 * self._steps + 1
            require_unchanged_by_queries(self._rules, state, action)
        self._steps += 1
        if self._repeats_steps and perf_counter() > self._repeater.due:
            self._repeater.repeat(state, action, env_rng)
        if self._whole_arrays:
            return *step_exactly(self._rules, self._whole_arrays, state, action, env_rng), False
        return *self._rules.step(state, action, env_rng), False

    def _reseed_generators(self) -> None:
        """Reseed the generators that the state holds, whose copies would repeat the real future."""
        for generator in self._generators:
            reseed(generator, [self._env_rng.integers(2**53) for _ in range(2)])

    @simulated
    def legal(self) -> NDArray[np.intp]:
        return self._rules.legal(self.observation)

    def player(self) -> int:
        return self._rules.player(self.observation)

    def evaluator_input(self) -> Any:
        return plain_observation(self._source.model, self.observation)

    def seen_by(self, player: int) -> Any:
        return observation_of(self._source.model, self.observation, player)

    def key(self) -> int:
        outline = self._shared and self._shared.outline()
        return hash_outline([self._state_key(), outline]) if outline else self._state_key()

    def outline(self) -> Any:
        state, shared = self.observation, self._shared and self._shared.outline()
        named = state if type(state) is dict else {} if isinstance(state, Collection) else attributes(state)
        if named and {str, int}.issuperset(map(type, named)):
            return [dict(zip(named, Outline().of_all(named.values()), strict=True)), shared]
        return [Outline().of(state), shared]

    def _state_key(self) -> int:
        if hasattr(self._source.model, "key"):
            return _digest(self._rules.key(self.observation))
        if self._holds_generators:  # they are left out of the key, since each step reseeds them
            return _digest(copy.deepcopy(self.observation, dict.fromkeys(map(id, self._generators), 0)))
        return _digest(self.observation)

    def random_state(self) -> Any:
        return self._env_rng._state

    def set_random_state(self, position: Any) -> None:
        self._env_rng._state = position

    def save(self) -> Any:
        """A hidden state is saved alone, since it becomes a belief's particle."""
        state = copy_state(self.observation)
        return state if self.hidden else (state, self._shared and self._shared.save())

    def load(self, snapshot: Any) -> None:
        self._restore(*((snapshot, None) if self.hidden else snapshot))

    def _restore(self, state: Any, shared: Any) -> None:
        self.observation = copy_state(state)
        if self._shared:
            self._shared.load(shared)
        if self._holds_generators:
            # A copy may share a real generator. Leave that alone: the guard reports a draw from it.
            real = set(map(id, self._real_generators))
            self._generators = [one for one in generators_in(self.observation) if id(one) not in real]
            self._reseed_generators()


def _globals_of(source: Source) -> GlobalState:
    model, reach = source.model, Reach([source.model], start=STEP_METHODS)
    # The model's own attributes, and those of its class, have a guard of their own.
    on_class = [variable for variable in reach.outside if variable.owner in type(model).__mro__]
    return GlobalState(reach, [model], source.name, leaving=on_class)


def _pickled(value: Any) -> bytes:
    if isinstance(value, State):
        value = [_plain(field) for field in vars(value).values()]
    try:
        return pickle.dumps(value, 5)
    except (pickle.PicklingError, AttributeError):  # a local class, or a lambda
        return cloudpickle.dumps(value, 5)


def _plain(field: Any) -> Any:
    """Equal numbers must give equal keys, whether NumPy or Python made them."""
    if isinstance(field, np.ndarray) and not field.dtype.hasobject:
        return field.shape, field.tobytes()
    return field.item() if isinstance(field, np.generic) else field


def _digest(value: Any) -> int:
    return xxhash.xxh3_64_intdigest(_pickled(value)) - 2**63
