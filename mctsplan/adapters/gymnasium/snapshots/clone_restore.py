"""Simulation in the live object, between the user's clone and restore.

The user's functions cover the environment's own state. Wrappers, generators and whatever else Python
can see are put back here, so that even a faulty pair leaves no trace.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from mctsplan.adapters.code_analysis.reach import Reach, library_names
from mctsplan.adapters.code_analysis.syntax import written_names
from mctsplan.adapters.global_state import refuse_open_outputs
from mctsplan.adapters.gymnasium.snapshots.method import SnapshotMethod
from mctsplan.adapters.gymnasium.user_cloning import Cloner
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.python_state.digests import Outline, digest, labels_of, table_digest
from mctsplan.adapters.python_state.generator_paths import follow_path, generator_paths, generators_at
from mctsplan.adapters.python_state.introspection import RECORDS, Kind, attributes, kind_of, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams, distinct
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.model.generators import position, set_state, state_of
from mctsplan.side_effects import unguarded

_WRITES = ("write", "writerow", "writerows")
"""Methods of open outputs that are refused. `send` is not one: the simulator may be another process."""
_SEEDING = frozenset({"set_state", "setstate", "set_rng_state", "bit_generator", "seed"})


class Saved(NamedTuple):
    token: Any
    """What the user's clone returned."""
    intact: Snapshot
    """The token's contents, since a restore may hand them to the environment, which then changes them."""
    values: dict[str, Any]
    contents: Snapshot
    wrappers: Snapshot
    future: list[Any]
    history: int
    seen: Any


class CloneRestore(SnapshotMethod):
    """Steps the live object, and puts it back at the end of each search."""

    def __init__(self, stack: WrapperStack, streams: RandomStreams, cloner: Cloner) -> None:
        super().__init__(stack, streams)
        self.cloner = cloner
        self.method = f"in place, with {cloner.label}"
        self.layers, self.mask = [role.layer for role in stack.roles], stack.mask
        self.outermost, self.step = self.layers[0], _refuse_step
        self.strict = False
        """Whether to leave to the cloner all that it ought to restore, so as to test it."""
        self.writes_fields = False
        """Whether anything but steps changes the object during a search."""
        self.keyed_by_path = False
        """Whether states are told apart by how they were reached, because the clone cannot be read."""
        self._core, self._role = stack.core, stack.roles[-1]
        self._labels = labels_of(stack.layers)
        reach = Reach([*cloner[:2], type(self._core)], self._labels, start=())
        used, written = reach.names, written_names(reach.functions)
        self.covered = reach.outside
        """The variables outside the object that the user's functions cover."""
        for layer in self.layers:
            held = {name: value for name, value in attributes(layer).items() if name not in used}
            files = {name: value for name, value in held.items() if name in stack.reach.names}
            refuse_open_outputs(stack.name, files, _WRITES, self._labels)
        self.cloners_own = used - stack.reach.names - library_names(type(self._core))
        self._cloner_rebinds = any(variable.name in written for variable in stack.reach.outside)
        self._cloner_seeds = self._cloner_rebinds or not used.isdisjoint(_SEEDING)
        self._wrote_tables = False
        self._spare = np.random.default_rng(0)
        self._positions: list[tuple[Any, bytes]] = []
        self._drawn = self._lent = False
        self._history = self._follows = 0

    def follow(self) -> None:
        own = attributes(self._core)
        opaque = {name for name, value in own.items() if Snapshot([value], self._labels).opaque}
        self._left_to_cloner = opaque | self.cloners_own
        self._readable = [name for name in own if name not in self._left_to_cloner and name not in RECORDS]
        self._held = sorted(set(self._readable) - self._role.tables - {"_np_random", "render_mode"})
        self._paths = generator_paths(self.layers, spaces="sample" in self.stack.reach.names)
        self._tables, outline = self._digest_tables(), Outline(self._labels)
        self.rules = [
            [*self._tables.values()],
            [role.settings(outline) for role in self.stack.roles if role.counts],
        ]
        self._follows += 1
        self._history = self._follows
        owned = [value for layer in self.layers for value in attributes(layer).values()]
        found = [value for value in walk(owned, self._labels) if kind_of(value) is Kind.GENERATOR]
        found += generators_at(self.layers, self._paths).values()
        self._generators = distinct(*self.outside_rngs, *found)

    def _digest_tables(self) -> dict[tuple[int, str], int]:
        return {
            (index, name): table_digest(getattr(role.layer, name, None))
            for index, role in enumerate(self.stack.roles)
            for name in sorted(role.tables)
        }

    def is_in_python(self) -> bool:
        """Whether snapshots cover all of the state, so that nothing rests on the user's functions."""
        return (
            not self._left_to_cloner.intersection(attributes(self._core))
            and not self.covered
            and not self.keyed_by_path
        )

    def audit_tables(self) -> bool:
        wrote, self._wrote_tables = self._wrote_tables, False
        return wrote

    @contextmanager
    def isolated(self) -> Iterator[None]:
        token = self._clone()
        intact = Snapshot([token], self._labels, generators=True)
        own = attributes(self._core)
        guard = self._snapshot_wrappers(
            [own[name] for name in self._readable if name in own], generators=True
        )
        guard.add_shell(self._core)
        # A private reset or a redrawn future may change what the user's functions take for constant.
        native = {name: own[name] for name in self._left_to_cloner - self.cloners_own if name in own}
        around_native = Snapshot(native.values(), self._labels)
        renewed = set(map(id, self._renewed()))
        watched = [one for one in self._generators if id(one) not in renewed]
        with self.streams.borrowing(self._generators, watched):
            self._lent = True
            self.step = self._step_with_history if self.keyed_by_path else self.layers[0].step
            try:
                self._prepare()
                yield
                for (index, name), now in self._digest_tables().items():
                    if now != self._tables[index, name]:
                        self.stack.roles[index].tables.discard(name)
                        self._wrote_tables = True
            finally:
                self.is_random()
                self.streams.stop_watching()
                self._lent, self.step, self._positions = False, _refuse_step, []
                self._history = self._follows
                try:
                    if self.writes_fields:
                        around_native.restore()
                        _assign(self._core, native)
                    self._restore_clone(token, intact)
                finally:
                    theirs = {
                        name: value
                        for name, value in attributes(self._core).items()
                        if name in self._left_to_cloner
                    }
                    guard.restore()
                    _assign(self._core, theirs)

    @unguarded
    def _clone(self) -> Any:
        return self.cloner.clone()

    @unguarded
    def _restore_clone(self, token: Any, intact: Snapshot) -> None:
        intact.restore()
        self.cloner.restore(token)
        if self._cloner_rebinds:
            self.find_outside_rngs()

    def _snapshot_wrappers(self, more: list[Any], *, generators: bool = False) -> Snapshot:
        outer = self.layers[:-1]
        held = [value for layer in outer for name, value in attributes(layer).items() if name not in RECORDS]
        snapshot = Snapshot([*held, self.mask, *more], self._labels, generators=generators)
        for layer in outer:
            snapshot.add_shell(layer)
        return snapshot

    def _prepare(self) -> None:
        """Bypass the passive wrappers, turn off the window and reseed the generators."""
        for outer, inner in zip(self.layers, self.layers[1:], strict=False):
            outer.env = inner
        own = getattr(self._core, "__dict__", {})
        if own.get("render_mode") == "human":
            own["render_mode"] = None
        for path in self._paths:
            if path[-1] == (getattr, "_np_random") and follow_path(self.layers, path) is None:
                holder = follow_path(self.layers, path[:-1])
                if isinstance(holder, gymnasium.Env | gymnasium.Space):
                    holder._np_random = self._spare
        if not self.streams.foresight:
            renewed = self._renewed()
            for generator in renewed:
                self.streams.reseed(generator)
            self._positions = [] if self._drawn else [(one, position(one)) for one in renewed]

    def _renewed(self) -> list[Any]:
        """The generators that the user's restore may have rewound or replaced."""
        found = generators_at(self.layers, self._paths).values()
        return distinct(*found, *(self.outside_rngs if self._cloner_seeds else ()))

    def _foreseen(self) -> list[Any]:
        """Each generator that a step may draw from, or `None` where there is none yet."""
        if not self.streams.foresight:
            return []
        return [*(follow_path(self.layers, path) for path in self._paths), *self.outside_rngs]

    def is_random(self) -> bool:
        self._drawn = self._drawn or any(position(generator) != at for generator, at in self._positions)
        return self._drawn or self.streams.drawn

    def _step_with_history(self, action: Any) -> Any:
        result = self.layers[0].step(action)
        self._history = digest([self._history, action, result[:4]])
        return result

    def save(self, seen: Any) -> Saved:
        token, own = self._clone(), attributes(self._core)
        excused = {*self._role.ignored, *(self.stack.profile.state or ())}
        values = {
            name: own[name] for name in self._held if name in own and (name in excused or not self.strict)
        }
        future = [one and state_of(one) for one in self._foreseen()]
        intact = Snapshot([token], self._labels, generators=True)
        contents = Snapshot(values.values(), self._labels)
        return Saved(
            token, intact, values, contents, self._snapshot_wrappers([]), future, self._history, seen
        )

    def restore(self, saved: Saved) -> Any:
        if not self._lent:
            return saved.seen  # outside `isolated` the object is at the root, and must stay there
        self.is_random()
        saved.contents.restore()
        _assign(self._core, saved.values)
        self._restore_clone(saved.token, saved.intact)
        saved.wrappers.restore()
        self._prepare()
        for generator, state in zip(self._foreseen(), saved.future, strict=False):
            set_state(generator, state or _SPARE_STATE)
        self._history = saved.history
        return saved.seen

    def outline(self, labels: dict[int, Any] | None = None) -> list[Any]:
        if self.keyed_by_path:
            return [self._history]
        tables = (getattr(role.layer, name, None) for role in self.stack.roles for name in role.tables)
        outline = Outline(self._labels | dict.fromkeys(map(id, tables), "table") | (labels or {}))
        if self.conceals or self._role.state is not None:
            parts = self._outline_layers(outline, self.layers)
        else:
            own = attributes(self._core)
            parts = self._outline_layers(outline, self.layers[:-1])
            parts += outline.of_all(own.get(name) for name in self._held if name not in self._role.ignored)
            parts.append(self.outline_clone(outline))
        return parts + [position(one or _UNUSED) for one in self._foreseen()]

    def outline_clone(self, outline: Outline) -> Any:
        return outline.of(self._clone())

    def nbytes(self, saved: Saved) -> int:
        return 2 * saved.intact.nbytes() + saved.contents.nbytes() + saved.wrappers.nbytes()


_UNUSED = np.random.default_rng(0)
_SPARE_STATE = state_of(_UNUSED)


def _assign(owner: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        object.__setattr__(owner, name, value)


def _refuse_step(action: Any) -> Any:
    raise RuntimeError("An object that is simulated in place can be stepped only inside `isolated()`.")
