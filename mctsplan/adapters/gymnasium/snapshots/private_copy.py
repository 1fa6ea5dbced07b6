"""Simulation in a private copy, made afresh at each decision and rewound in place."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from types import CellType
from typing import Any, NamedTuple

from gymnasium import wrappers

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.gymnasium.known_envs import native_state_for
from mctsplan.adapters.gymnasium.known_envs.box2d import Box2D
from mctsplan.adapters.gymnasium.snapshots.method import SnapshotMethod
from mctsplan.adapters.gymnasium.snapshots.replay import Replay
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.python_state.copying import Copier, UncopyableError
from mctsplan.adapters.python_state.digests import Outline, labels_of, table_digest
from mctsplan.adapters.python_state.introspection import RECORDS, attributes, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams, distinct
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.adapters.python_state.tables import Table
from mctsplan.adapters.replay import Recorder
from mctsplan.errors import SnapshotError
from mctsplan.model.generators import GLOBAL_GENERATORS, position, set_state, state_of
from mctsplan.notices import notify

_REPLAY = "wrap it before reset() so that it can be replayed: env = mctsplan.Replayable(env)"


class EnvCopy(NamedTuple):
    """One private copy. A snapshot refers to its own, so it stays valid after a new copy is made."""

    layers: list[Any]
    mask: Any
    foreseen: list[Any]
    """The generators whose state belongs in the key."""
    fixed: dict[int, Any]
    """What snapshots and outlines do not enter, by id, with a label."""


class PrivateCopy(SnapshotMethod):
    """Steps a copy, so that the live environment is only ever read."""

    remedy = f"Give it clone_state() and restore_state(state), pass clone= and restore=, or {_REPLAY}."
    """For an environment that cannot be copied."""

    def __init__(self, stack: WrapperStack, streams: RandomStreams) -> None:
        super().__init__(stack, streams)
        self.native = native_state_for(stack.profile, stack.layers, streams, stack.library_only)
        self._replays = False
        self._tables: dict[tuple[int, str], Table] = {}
        self._shared: list[Any] = []
        self._ignoring: tuple[Any, bool] = None, False
        self._draws = not stack.library_only or wrappers.AddRenderObservation in map(type, stack.layers)
        self._refuse_global_self()
        if isinstance(stack.profile, Box2D):
            self._fall_back_on_replay("Box2D keeps its state in C++", f"{_REPLAY[0].upper()}{_REPLAY[1:]}.")

    @property
    def method(self) -> str:  # type: ignore[override]
        return self.native.method if self.native else "a private copy"

    def _refuse_global_self(self) -> None:
        """Refuse a method that reaches the live environment through a variable: a copy's would too."""
        stack = self.stack
        classes = [type(role.layer) for role in stack.roles]
        for variable in () if stack.library_only else Reach(classes).outside:
            if any(variable.read() is layer for layer in stack.layers):
                finding = (
                    f"A method of {stack.name} or of a wrapper uses `{variable.name}`, which is the live "
                    "environment, so a copy would not follow its own state. Use self or self.env there."
                )
                if not isinstance(variable.owner, CellType):
                    raise SnapshotError(finding)
                notify(finding)  # a closure may only be comparing it with `self`, which is harmless

    def _fall_back_on_replay(self, reason: str, remedy: str) -> None:
        recorder = next((layer for layer in self.stack.layers if isinstance(layer, Recorder)), None)
        if recorder is None or self._replays or (self.native and self.stack.profile.known):
            raise SnapshotError(f"{self.stack.name} cannot be snapshotted ({reason}). {remedy}") from None
        self.native, self._replays = Replay(recorder, self.stack.name, self.streams), True
        self.stack.roles[-1].counts = False
        self.stack.roles[-1].tables = set()

    def follow(self) -> None:
        self._refresh_tables()
        try:
            self._enter(self._copy_live())
        except UncopyableError as error:
            self._fall_back_on_replay(str(error), self.remedy)
            self.follow()
            return
        stack = self.stack
        outline = Outline(labels_of(stack.layers) | self._live_fixed)
        self.rules = [
            [role.settings(outline) for role in stack.roles if role.counts],
            [table.digest for table in self._tables.values()],
            self.native.rules if self.native else None,
        ]
        if self._ignores_draws():
            self.layers[-1]._np_random = self.streams.unwatched
            self._env_copy.foreseen.clear()

    def audit_tables(self) -> bool:
        tables = {} if self.stack.library_only else self._tables
        changed = [place for place, table in tables.items() if not table.is_intact()]
        for index, name in changed:
            self.stack.roles[index].tables.discard(name)
            del self._tables[index, name]
        return bool(changed)

    def accept_tables(self) -> None:
        """Call this after changing the private tables on purpose, so that no step is blamed for it."""
        for table in self._tables.values():
            table.private_digest = table_digest(table.private)

    def _refresh_tables(self) -> None:
        previous, self._tables = self._tables, {}
        for index, role in enumerate(self.stack.roles):
            for name in sorted(role.tables):
                if table := Table.of(getattr(role.layer, name, None), previous.get((index, name))):
                    self._tables[index, name] = table
                else:
                    role.tables.discard(name)

    def _ignores_draws(self) -> bool:
        """Whether draws affect nothing. Toy text draws at each step, even if there is one outcome."""
        stack = self.stack
        own_draws = not stack.reach.names.isdisjoint({"np_random", "_np_random"}) or "P" in stack.written
        if own_draws or any(type(role.layer) is wrappers.StickyAction for role in stack.roles):
            return False
        settings = [self.rules, getattr(stack.core, "fickle_passenger", None)]
        if self._ignoring[0] != settings:
            self._ignoring = settings, stack.profile.ignores_draws(stack.core)
        return self._ignoring[1]

    def _copy_live(self) -> EnvCopy:
        stack = self.stack
        foreseen: list[Any] = []
        idle = self._idle_generators()

        def substitute(real: Any) -> Any:
            copied = self.streams.substitute(real)
            if self.streams.foresight and real is not None and id(real) not in idle:
                foreseen.append(copied)
            return copied

        replacements = self.native.follow(stack.core) if self.native else {}
        self.outside_rngs = distinct(*self.outside_rngs, *(self.native.shared if self.native else ()))
        self._live_fixed: dict[int, Any] = dict.fromkeys(replacements, "native")
        self._shared = [*replacements.values(), *(table.private for table in self._tables.values())]
        copier = self._copier(substitute)
        for table in self._tables.values():
            copier.memo.update({id(table.live): table.private} if stack.library_only else table.copier.memo)
        self._kept = self._shared_constants()
        copier.share(self._kept)
        copier.memo.update(replacements)
        kept = {id(role.layer) for role in stack.roles}
        copier.redirects = {id(layer): layer.env for layer in stack.layers if id(layer) not in kept}
        layers = [copier.copy(role.layer) for role in stack.roles]
        for layer in layers:
            copier.make_private(layer, stack.written)
        return self._env_copy_of(layers, copier.copy(stack.mask), foreseen)

    def _shared_constants(self) -> list[Any]:
        """The global objects that no step seems to change. A copy shares them, so that `is` still holds."""
        written = self.stack.written
        objects = [] if self.stack.library_only else self.stack.reach.shared_objects()
        return [part for part in objects if written.isdisjoint(attributes(part))]

    def _idle_generators(self) -> set[int]:
        """The ids of the spaces' generators, unless a step may sample from one."""
        if not self.streams.foresight or "sample" in self.stack.reach.names:
            return set()
        names = ("action_space", "observation_space")
        spaces = [getattr(layer, name, None) for layer in self.stack.layers for name in names]
        return set(map(id, walk(spaces)))

    def _copier(self, substitute: Any) -> Copier:
        copier = Copier(substitute, draws=self._draws)
        copier.share([*GLOBAL_GENERATORS, *self.outside_rngs])
        return copier

    def _env_copy_of(self, layers: list[Any], mask: Any, foreseen: list[Any]) -> EnvCopy:
        fixed: dict[int, Any] = {id(part): f"shared {index}" for index, part in enumerate(self._shared)}
        return EnvCopy(layers, mask, foreseen, fixed | labels_of(layers))

    def _enter(self, env_copy: EnvCopy) -> None:
        self._env_copy, self.layers, self.mask = env_copy, env_copy.layers, env_copy.mask
        # A replayed environment without wrappers is stepped through its recorder, which is not a layer.
        alone = self._replays and len(env_copy.layers) == 1
        top = self.native.recorder if alone and isinstance(self.native, Replay) else env_copy.layers[0]
        self.outermost, self.step = top, top.step

    @contextmanager
    def isolated(self) -> Iterator[None]:
        native = self.native.isolated() if self.native else nullcontext()
        with self.streams.borrowing(self.outside_rngs, self.outside_rngs), native:
            yield

    def is_random(self) -> bool:
        return self.streams.drawn or (self.native is not None and self.native.is_random())

    def save(self, seen: Any) -> Any:
        env_copy, foresight = self._env_copy, self.streams.foresight
        layers = env_copy.layers[:-1] if self._replays else env_copy.layers
        held = [env_copy.mask]
        for role, layer in zip(self.stack.roles, layers, strict=False):
            own = attributes(layer)
            names = own.keys() - RECORDS if role.state is None else (*role.state, "_np_random")
            held += [own.get(name) for name in names]
        snapshot = Snapshot(held, env_copy.fixed, generators=foresight)
        for layer in layers:
            snapshot.add_shell(layer)
        native = self.native.save() if self.native else None
        outside_rngs = [(rng, state_of(rng)) for rng in self.outside_rngs] if foresight else ()
        if snapshot.opaque:  # nothing can put such an object back in place, so each rewind copies it
            env_copy, seen = self._copy_again(env_copy, seen)
        return env_copy, snapshot, native, outside_rngs, seen

    def restore(self, saved: Any) -> Any:
        env_copy, snapshot, native, outside_rngs, seen = saved
        if snapshot.opaque:
            env_copy, seen = self._copy_again(env_copy, seen)
        else:
            snapshot.restore()
        if env_copy is not self._env_copy:
            self._enter(env_copy)
        if self.native is not None:
            self.native.restore(native)
        for generator, state in outside_rngs:
            set_state(generator, state)
        return seen

    def _copy_again(self, env_copy: EnvCopy, seen: Any) -> tuple[EnvCopy, Any]:
        copier = self._copier(self.streams.substitute)
        copier.share([*self._shared, *self._kept, self.streams.unwatched])
        layers, mask, foreseen, seen = copier.copy([env_copy.layers, env_copy.mask, env_copy.foreseen, seen])
        return self._env_copy_of(layers, mask, foreseen), seen

    def copy_core(self) -> Any:
        """A copy of the simulated, unwrapped environment, which later simulations do not change."""
        return self._copy_again(self._env_copy, None)[0].layers[-1]

    @property
    def constants(self) -> Collection[int]:
        """The ids of the tables, and of the native objects."""
        return self._env_copy.fixed

    def outline(self, labels: dict[int, Any] | None = None) -> list[Any]:
        fixed = self._env_copy.fixed | labels if labels else self._env_copy.fixed
        parts = self._outline_layers(Outline(fixed), self.layers)
        if self.native is not None:
            parts.append(self.native.outline())
        if self.streams.foresight:
            parts += map(position, (*self._env_copy.foreseen, *self.outside_rngs))
        return parts

    def nbytes(self, saved: Any) -> int:
        snapshot: Snapshot = saved[1]
        return snapshot.nbytes() * (3 if snapshot.opaque else 1) + (
            self.native.snapshot_bytes if self.native else 0
        )
