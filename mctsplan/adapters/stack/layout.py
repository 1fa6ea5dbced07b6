"""How one stack of wrappers is simulated: which layers take part, and what counts as their state."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import wrappers

from mctsplan.adapters.families import family_of
from mctsplan.adapters.reading.bookkeeping import Clock, Methods
from mctsplan.adapters.reading.reach import Reach, functions_of, library_names
from mctsplan.adapters.reading.syntax import written_names
from mctsplan.adapters.stack.inspection import env_name, has_own_step
from mctsplan.adapters.stack.wrappers import (
    BLIND,
    OBSERVERS,
    STATELESS,
    Awareness,
    adds_mask,
    is_onlooker,
    known_awareness,
    layers_of,
    read_awareness,
)
from mctsplan.adapters.state.anatomy import RECORDS, SCALARS, attributes, is_library
from mctsplan.adapters.state.digests import INCIDENTAL, Outline, table_digest
from mctsplan.adapters.state.tables import is_large_table

_SPACES = ("action_space", "observation_space", "_action_space", "_observation_space")
_FURNITURE = INCIDENTAL | {"env", "metadata", "_metadata", "close", *_SPACES}
_LIMIT_NAMES = {"_elapsed_steps", "_max_episode_steps", "max_episode_steps", "TimeLimit"}
_STATISTICS = ("episode_returns", "episode_lengths", "episode_count", "return_queue", "length_queue")


@dataclass
class Role:
    """The part of one live layer in simulations."""

    layer: Any
    state: tuple[str, ...] | None = None
    """The attributes that a step changes, where all are known. The others are then settings."""
    ignored: set[str] = field(default_factory=set)
    """Attributes that shape nothing."""
    tables: set[str] = field(default_factory=set)
    """Large attributes that no step changes."""
    clock: Clock | None = None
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

    def demote(self, table: str) -> None:
        self.tables.discard(table)
        self.ignored.discard(table)

    def settings(self, outline: Outline) -> Any:
        if self.state is None:
            return None
        own = attributes(self.layer)
        return {name: outline.of(own[name]) for name in own if name not in {*self.ignored, *self.state}}


class Layout:
    def __init__(self, env: Any, mask: Any) -> None:
        self.layers = layers_of(env)
        self.core = self.layers[-1]
        self.name = env_name(env)
        self.family = family_of(self.core)
        self.mask = mask
        self._signature = _signature(self.layers)
        self._present = [layer for layer in self.layers[:-1] if not is_onlooker(layer)] + [self.core]
        self.reach = Reach([mask, *self._held()], {id(layer) for layer in self.layers})
        self.written = written_names(self.reach.functions)
        self.closed = self.family.known and not self.reach.functions
        """Whether a step runs no code but a known library's."""
        self.roles: list[Role] = []
        """Of the layers that simulations go through, from the outside in."""
        self._limits: list[tuple[Any, int]] = []
        self._own_stride: int | None = None
        self._assign_roles()

    def _held(self) -> list[Any]:
        held = [type(layer) for layer in self._present]
        for layer in self._present:
            skipped = RECORDS.union(self.family.tables, self.family.bookkeeping)
            held += [value for name, value in attributes(layer).items() if name not in skipped]
        return held

    def is_current(self) -> bool:
        """Whether the stack still has the same layers and the same code."""
        return _signature(layers_of(self.layers[0])) == self._signature

    def _assign_roles(self) -> None:
        """Go inwards, adding up what the wrappers passed so far can see."""
        above = BLIND._replace(info="action_mask" in self.reach.names)
        for layer in self._present[:-1]:
            methods = Methods(layer, self.reach)
            if isinstance(layer, wrappers.TimeLimit) and known_awareness(layer) == BLIND and above.stride:
                self._limits.append((layer, above.stride))
            if not self._is_dispensable(layer, above):
                self.roles.append(self._role(layer, methods, above))
            above = above.around(known_awareness(layer) or read_awareness(methods))
        methods = Methods(self.core, self.reach)
        self.roles.append(self._role(self.core, methods, above))
        self._apply_family(
            self.roles[-1], above.around(read_awareness(methods)) if has_own_step(self.core) else above
        )

    def _is_dispensable(self, layer: Any, above: Awareness) -> bool:
        if known_awareness(layer) != BLIND or adds_mask(layer):
            return False
        if type(layer) is wrappers.TimeLimit:
            return not above.truncation and self.reach.names.isdisjoint(_LIMIT_NAMES)
        if type(layer) is wrappers.RecordEpisodeStatistics:
            return self.reach.names.isdisjoint({layer._stats_key, *_STATISTICS})
        return False

    def _role(self, layer: Any, methods: Methods, above: Awareness) -> Role:
        role, own = Role(layer, ignored=set(_FURNITURE)), attributes(layer)
        if type(layer) in OBSERVERS:
            role.counts = above.observation or not self.reach.names.isdisjoint(set(own) - _FURNITURE)
        elif type(layer) in STATELESS and "step" not in own:
            role.state = ()
        elif type(layer) is wrappers.RecordEpisodeStatistics:
            role.ignored |= {"episode_start_time", "time_queue"}
        elif not self.closed:
            role.ignored |= methods.bookkeeping(self.written, info_is_read=above.info)
            if not above.truncation and above.stride:
                role.clock = methods.clock(self.written, info_is_read=above.info)
                role.ignored |= role.clock.carriers if role.clock else set()
            unwritten = set(own) - self.written - library_names(type(layer)) - role.ignored
            role.tables = {name for name in unwritten if is_large_table(own[name])}
            role.ignored |= role.tables
        return role

    def _apply_family(self, role: Role, above: Awareness) -> None:
        family, names = self.family, self.reach.names
        role.tables |= {name for name in family.tables if hasattr(self.core, name)} - self.written
        role.ignored |= role.tables | (set(family.bookkeeping) - names)
        if self.closed:
            role.state = family.state
        self._own_stride = above.stride
        if family.clock and not above.truncation and above.stride and family.clock not in names:
            role.ignored.add(family.clock)

    def distrust_clock(self, role: Role) -> None:
        assert role.clock is not None
        role.ignored -= role.clock.carriers
        role.clock = None

    def steps_left(self) -> int | None:
        """Steps from the live state to the tightest limit that is sure to end the episode."""
        limits = [(limit._max_episode_steps - limit._elapsed_steps, stride) for limit, stride in self._limits]
        limits += [(role.clock.steps_left(role.layer), 1) for role in self.roles if role.clock]
        if self._own_stride:
            limits.append((self.family.steps_left(self.core), self._own_stride))
        return min((math.ceil(left / stride) for left, stride in limits if left is not None), default=None)

    def steps_taken(self) -> int | None:
        """Those of the live episode, if a time limit counts them one for one."""
        return next((limit._elapsed_steps or 0 for limit, stride in self._limits if stride == 1), None)

    def clock_has_run_out(self, layers: list[Any]) -> bool:
        """Whether one of the clocks that keys leave out has reached its limit in these layers."""
        pairs = zip(self.roles, layers, strict=True)
        lefts = [role.clock.steps_left(layer) for role, layer in pairs if role.clock]
        if self.family.clock in self.roles[-1].ignored:
            lefts.append(self.family.steps_left(layers[-1]))
        return any(left is not None and left <= 0 for left in lefts)

    def constants(self) -> Any:
        """The class attributes and global variables that steps read and do not write."""
        plain = (*SCALARS, tuple, list, dict, np.ndarray)
        read = [variable.read() for variable in self.reach.outside if variable.name not in self.written]
        inherited = [
            value
            for cls in type(self.core).__mro__
            if is_library(cls.__module__)
            for name, value in vars(cls).items()
            if not name.startswith("__") and name != "metadata"
        ]
        return [table_digest(value) for value in (*read, *inherited) if type(value) in plain]


def _signature(layers: list[Any]) -> list[Any]:
    def codes(member: Any) -> list[Any]:
        return [function.__code__ for function in functions_of(member)] if callable(member) else []

    held = [[code for part in attributes(layer).values() for code in codes(part)] for layer in layers]
    return [
        held,
        [(id(layer), type(layer).step) for layer in layers],
        list(map(known_awareness, layers[:-1])),
    ]
