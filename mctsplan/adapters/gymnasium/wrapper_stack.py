"""How one stack of wrappers is simulated: which layers take part, and what counts as their state."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import wrappers

from mctsplan.adapters.code_analysis.reach import STEP_NAMES, Reach, functions_of, library_names
from mctsplan.adapters.code_analysis.syntax import written_names
from mctsplan.adapters.gymnasium.inspection import env_name, has_own_step
from mctsplan.adapters.gymnasium.known_envs import profile_of
from mctsplan.adapters.gymnasium.wrappers import (
    INDEPENDENT,
    OBSERVATION_ONLY,
    STATELESS,
    Dependence,
    adds_mask,
    dependence_of,
    is_passive,
    keeps_rewards,
    known_dependence,
    layers_of,
    passes_ends_on,
)
from mctsplan.adapters.python_state.digests import INCIDENTAL, Outline, table_digest
from mctsplan.adapters.python_state.introspection import RECORDS, SCALARS, attributes, is_library
from mctsplan.adapters.python_state.tables import is_large_table

_SPACES = ("action_space", "observation_space", "_action_space", "_observation_space")
_NOT_STATE = INCIDENTAL | {"env", "metadata", "_metadata", "close", *_SPACES}
_LIMIT_NAMES = {"_elapsed_steps", "_max_episode_steps", "max_episode_steps", "TimeLimit"}
_STATISTICS = ("episode_returns", "episode_lengths", "episode_count", "return_queue", "length_queue")


@dataclass
class Role:
    """How one live layer is simulated: which of its attributes are state, and which can be left out."""

    layer: Any
    state: tuple[str, ...] | None = None
    """The attributes that a step changes, where all are known. The others are then settings."""
    ignored: set[str] = field(default_factory=set)
    """Attributes that are known to have no effect on steps."""
    tables: set[str] = field(default_factory=set)
    """Large attributes that are taken for constants. Each search checks that they were."""
    counts: bool = True
    """Whether its attributes matter to the future at all."""

    def outline(self, layer: Any, outline: Outline, without: tuple[str, ...] = ()) -> Any:
        """The state of this role's `layer`, live or private."""
        own = attributes(layer)
        if self.state is not None:
            return outline.of_all([own.get(name) for name in self.state if name not in without])
        ignored = self.ignored.union(without) if without else self.ignored
        return {
            name: value if type(value) in SCALARS else outline.of(value)
            for name, value in own.items()
            if name not in ignored and value is not None
        }

    def settings(self, outline: Outline) -> Any:
        if self.state is None:
            return None
        own, others = attributes(self.layer), {*self.ignored, *self.state, *self.tables}
        return {name: outline.of(own[name]) for name in own if name not in others}


class WrapperStack:
    """A live environment's layers, with what their code can reach and the role of each in simulations."""

    entry_points = STEP_NAMES
    """The methods that simulations call."""
    public: frozenset[str] = frozenset()
    """Attributes that the agent is shown besides the observation."""

    def __init__(self, env: Any, mask: Any) -> None:
        self.name, self.layers, self._present = self._inspect(env)
        self.core, self.mask = self.layers[-1], mask
        self.profile = profile_of(self.core)
        self._signature = self._current_signature()
        self.reach = Reach([mask, *self._held()], set(map(id, self.layers)), start=self.entry_points)
        self.written = written_names(self.reach.functions)
        self.library_only = self.profile.known and not self.reach.functions
        """Whether a step runs only the code of a known library."""
        self.roles: list[Role] = []
        """One for each layer that simulations go through, from the outside in."""
        self._limits: list[tuple[Any, int]] = []
        self._own_stride: int | None = None
        self._assign_roles()

    def _inspect(self, env: Any) -> tuple[str, list[Any], list[Any]]:
        """The environment's name, its layers, and those of them that have an effect on play."""
        *outer, core = layers = layers_of(env)
        return env_name(env), layers, [*(layer for layer in outer if not is_passive(layer)), core]

    def _current_signature(self) -> list[Any]:
        return _signature(layers_of(self.layers[0]))

    def _held(self) -> list[Any]:
        held = [type(layer) for layer in self._present]
        for layer in self._present:
            skipped = RECORDS.union(self.profile.tables, self.profile.bookkeeping)
            held += [value for name, value in attributes(layer).items() if name not in skipped]
        return held

    def is_current(self) -> bool:
        """Whether the stack still has the same layers and the same code."""
        return self._current_signature() == self._signature

    def _assign_roles(self) -> None:
        """What matters in a layer depends on what the wrappers outside it react to, so go inwards."""
        above = INDEPENDENT
        for layer in self._present[:-1]:
            if (
                isinstance(layer, wrappers.TimeLimit)
                and known_dependence(layer) == INDEPENDENT
                and above.stride
            ):
                self._limits.append((layer, above.stride))
            if not self._is_dispensable(layer, above):
                self.roles.append(self._role(layer, above))
            above = above.around(dependence_of(layer))
        self.roles.append(self._role(self.core, above))
        if has_own_step(self.core):
            above = above.around(Dependence(stride=1 if passes_ends_on(self.core) else None))
        self._apply_profile(self.roles[-1], above)

    def _is_dispensable(self, layer: Any, above: Dependence) -> bool:
        if known_dependence(layer) != INDEPENDENT or adds_mask(layer):
            return False
        if type(layer) is wrappers.TimeLimit:
            return not above.truncation and self.reach.names.isdisjoint(_LIMIT_NAMES)
        if type(layer) is wrappers.RecordEpisodeStatistics:
            return self.reach.names.isdisjoint({layer._stats_key, *_STATISTICS})
        return False

    def _role(self, layer: Any, above: Dependence) -> Role:
        role, own = Role(layer, ignored=set(_NOT_STATE)), attributes(layer)
        if type(layer) in OBSERVATION_ONLY:
            role.counts = above.observation or not self.reach.names.isdisjoint(set(own) - _NOT_STATE)
        elif type(layer) in STATELESS and "step" not in own:
            role.state = ()
        elif type(layer) is wrappers.RecordEpisodeStatistics:
            role.ignored |= {"episode_start_time", "time_queue"}
        elif not self.library_only:
            unwritten = set(own) - self.written - library_names(type(layer)) - role.ignored
            role.tables = {name for name in unwritten if is_large_table(own[name])}
        return role

    def _apply_profile(self, role: Role, above: Dependence) -> None:
        profile, names = self.profile, self.reach.names
        role.tables |= {name for name in profile.tables if hasattr(self.core, name)} - self.written
        role.ignored |= set(profile.bookkeeping) - names
        if self.library_only:
            role.state = profile.state
        self._own_stride = above.stride
        is_plain = profile.time_penalty(self.core) > 0 and all(map(keeps_rewards, self.layers[:-1]))
        if (
            profile.clock
            and is_plain
            and not above.truncation
            and above.stride
            and profile.clock not in names
        ):
            role.ignored.add(profile.clock)

    def steps_left(self) -> int | None:
        """Steps from the live state to the tightest limit that is sure to end the episode."""
        limits = [(limit._max_episode_steps - limit._elapsed_steps, stride) for limit, stride in self._limits]
        if self._own_stride:
            limits.append((self.profile.steps_left(self.core), self._own_stride))
        return min((math.ceil(left / stride) for left, stride in limits if left is not None), default=None)

    def episode_steps(self) -> int | None:
        """The steps from a reset to the tightest time limit."""
        return min(
            (math.ceil(limit._max_episode_steps / stride) for limit, stride in self._limits), default=None
        )

    def steps_taken(self) -> int | None:
        """The steps of the live episode, if a time limit counts them one for one."""
        return next((limit._elapsed_steps or 0 for limit, stride in self._limits if stride == 1), None)

    def clock_has_run_out(self, core: Any) -> bool:
        """Whether the environment's step counter, which keys leave out, has reached its limit."""
        left = self.profile.steps_left(core) if self.profile.clock in self.roles[-1].ignored else None
        return left is not None and left <= 0

    def constants(self) -> Any:
        """Digests of the class attributes that the environment inherits from a library."""
        plain = (*SCALARS, tuple, list, dict, np.ndarray)
        inherited = [
            value
            for cls in type(self.core).__mro__
            if is_library(cls.__module__)
            for name, value in vars(cls).items()
            if not name.startswith("__") and name != "metadata"
        ]
        return [table_digest(value) for value in inherited if type(value) in plain]


def _signature(layers: list[Any]) -> list[Any]:
    def codes(member: Any) -> list[Any]:
        return [function.__code__ for function in functions_of(member)] if callable(member) else []

    held = [[code for part in attributes(layer).values() for code in codes(part)] for layer in layers]
    return [
        held,
        [(id(layer), type(layer).step) for layer in layers],
        list(map(known_dependence, layers[:-1])),
    ]
