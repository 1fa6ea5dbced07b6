"""Simulation in a private copy, made afresh at each decision and rewound in place."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from types import CellType
from typing import Any, NamedTuple

from gymnasium import wrappers

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.gymnasium.known_envs import engine_for
from mctsplan.adapters.gymnasium.known_envs.box2d import Box2D
from mctsplan.adapters.gymnasium.known_envs.profile import Engine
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
    """One private copy. Snapshots keep theirs, and so outlive later copies."""

    layers: list[Any]
    mask: Any
    foreseen: list[Any]
    """The generators whose state belongs in the key."""
    fixed: dict[int, Any]
    """What snapshots and outlines do not enter, by id, with a label."""


class PrivateCopy(SnapshotMethod):
    def __init__(self, stack: WrapperStack, streams: RandomStreams) -> None:
        super().__init__(stack, streams)
        self.engine: Engine | None = engine_for(stack.profile, stack.layers, streams, stack.closed)
        self._replays = False
        self._tables: dict[tuple[int, str], Table] = {}
        self._shared: list[Any] = []
        self._in_vain: tuple[Any, bool] = None, False
        self._draws = not stack.closed or any(type(x) is wrappers.AddRenderObservation for x in stack.layers)
        self._refuse_global_self()
        if isinstance(stack.profile, Box2D):
            self._fall_back_on_replay("Box2D keeps its state in C++", f"{_REPLAY[0].upper()}{_REPLAY[1:]}.")

    @property
    def method(self) -> str:  # type: ignore[override]
        return self.engine.method if self.engine else "a private copy"

    def _refuse_global_self(self) -> None:
        """Functions that the layers hold are bound to the copy. Methods, and all that they call, are not."""
        stack = self.stack
        classes = [type(role.layer) for role in stack.roles]
        for variable in () if stack.closed else Reach(classes).outside:
            if any(variable.read() is layer for layer in stack.layers):
                finding = (
                    f"A method of {stack.name} or of a wrapper uses `{variable.name}`, which is the live "
                    "environment, so a copy would not follow its own state. Use self or self.env there."
                )
                if not isinstance(variable.owner, CellType):
                    raise SnapshotError(finding)
                notify(finding)  # a closure may only be telling the live one from its copies

    def _fall_back_on_replay(self, reason: str, remedy: str) -> None:
        recorder = next((layer for layer in self.stack.layers if isinstance(layer, Recorder)), None)
        if recorder is None or self._replays or (self.engine and self.stack.profile.known):
            raise SnapshotError(f"{self.stack.name} cannot be snapshotted ({reason}). {remedy}") from None
        self.engine, self._replays = Replay(recorder, self.stack.name, self.streams), True
        self.stack.roles[-1].counts = False
        self.stack.roles[-1].tables = set()

    def follow(self) -> None:
        self._refresh_tables()
        try:
            self._enter(self._copy_live())
        except UncopyableError as error:
            remedy = (
                f"Give it clone_state() and restore_state(state), pass clone= and restore=, or {_REPLAY}."
            )
            self._fall_back_on_replay(str(error), remedy)
            self.follow()
            return
        stack = self.stack
        outline = Outline(labels_of(stack.layers) | self._live_fixed)
        self.rules = [
            [role.settings(outline) for role in stack.roles if role.counts],
            [table.digest for table in self._tables.values()],
            self.engine.rules if self.engine else None,
        ]
        if self._draws_in_vain():
            self.layers[-1]._np_random = self.streams.unwatched
            self._cast.foreseen.clear()

    def audit_tables(self) -> bool:
        tables = {} if self.stack.closed else self._tables
        changed = [place for place, table in tables.items() if not table.is_intact()]
        for index, name in changed:
            self.stack.roles[index].tables.discard(name)
            del self._tables[index, name]
        return bool(changed)

    def accept_tables(self) -> None:
        """What has changed in the private tables was meant, and was no step's doing."""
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

    def _draws_in_vain(self) -> bool:
        """Toy text draws a number at each step, even where there is only one outcome."""
        stack = self.stack
        own_draws = not stack.reach.names.isdisjoint({"np_random", "_np_random"}) or "P" in stack.written
        if own_draws or any(type(role.layer) is wrappers.StickyAction for role in stack.roles):
            return False
        settings = [self.rules, getattr(stack.core, "fickle_passenger", None)]
        if self._in_vain[0] != settings:
            self._in_vain = settings, stack.profile.draws_in_vain(stack.core)
        return self._in_vain[1]

    def _copy_live(self) -> EnvCopy:
        stack = self.stack
        foreseen: list[Any] = []
        idle = self._idle_generators()

        def substitute(real: Any) -> Any:
            twin = self.streams.substitute(real)
            if self.streams.foresight and real is not None and id(real) not in idle:
                foreseen.append(twin)
            return twin

        stand_ins = self.engine.follow(stack.core) if self.engine else {}
        self.ambient = distinct(*self.ambient, *(self.engine.shared if self.engine else ()))
        self._live_fixed: dict[int, Any] = dict.fromkeys(stand_ins, "engine")
        self._shared = [*stand_ins.values(), *(table.private for table in self._tables.values())]
        copier = self._copier(substitute)
        for table in self._tables.values():
            copier.memo.update({id(table.live): table.private} if stack.closed else table.copier.memo)
        self._kept = self._sentinels()
        copier.memo.update({id(part): part for part in self._kept} | stand_ins)
        kept = {id(role.layer) for role in stack.roles}
        copier.redirects = {id(layer): layer.env for layer in stack.layers if id(layer) not in kept}
        layers = [copier.copy(role.layer) for role in stack.roles]
        for layer in layers:
            copier.make_private(layer, stack.written)
        return self._cast_of(layers, copier.copy(stack.mask), foreseen)

    def _sentinels(self) -> list[Any]:
        """The global objects that no step seems to change. A copy shares them, so that `is` still holds."""
        written = self.stack.written
        objects = [] if self.stack.closed else self.stack.reach.shared_objects()
        return [part for part in objects if written.isdisjoint(attributes(part))]

    def _idle_generators(self) -> set[int]:
        """Those of the spaces, unless a step may sample from one."""
        if not self.streams.foresight or "sample" in self.stack.reach.names:
            return set()
        names = ("action_space", "observation_space")
        spaces = [getattr(layer, name, None) for layer in self.stack.layers for name in names]
        return set(map(id, walk(spaces)))

    def _copier(self, substitute: Any) -> Copier:
        copier = Copier(substitute, draws=self._draws)
        copier.memo.update({id(generator): generator for generator in (*GLOBAL_GENERATORS, *self.ambient)})
        return copier

    def _cast_of(self, layers: list[Any], mask: Any, foreseen: list[Any]) -> EnvCopy:
        fixed: dict[int, Any] = {id(part): f"shared {index}" for index, part in enumerate(self._shared)}
        return EnvCopy(layers, mask, foreseen, fixed | labels_of(layers))

    def _enter(self, cast: EnvCopy) -> None:
        self._cast, self.layers, self.mask = cast, cast.layers, cast.mask
        # A replayed environment is stepped through its recorder, which stands in for no layer.
        alone = self._replays and len(cast.layers) == 1
        top = self.engine.recorder if alone and isinstance(self.engine, Replay) else cast.layers[0]
        self.outermost, self.step = top, top.step

    @contextmanager
    def isolated(self) -> Iterator[None]:
        engine = self.engine.isolated() if self.engine else nullcontext()
        with self.streams.borrowing(self.ambient, self.ambient), engine:
            yield

    def is_random(self) -> bool:
        return self.streams.drawn or (self.engine is not None and self.engine.is_random())

    def save(self, seen: Any) -> Any:
        cast, foresight = self._cast, self.streams.foresight
        layers = cast.layers[:-1] if self._replays else cast.layers
        held = [cast.mask]
        for role, layer in zip(self.stack.roles, layers, strict=False):
            own = attributes(layer)
            names = own.keys() - RECORDS if role.state is None else (*role.state, "_np_random")
            held += [own.get(name) for name in names]
        snapshot = Snapshot(held, cast.fixed, generators=foresight)
        for layer in layers:
            snapshot.add_shell(layer)
        engine = self.engine.save() if self.engine else None
        ambient = [(generator, state_of(generator)) for generator in self.ambient] if foresight else ()
        if snapshot.opaque:  # nothing can put such an object back in place, so each rewind copies it
            cast, seen = self._copy_cast(cast, seen)
        return cast, snapshot, engine, ambient, seen

    def restore(self, saved: Any) -> Any:
        cast, snapshot, engine, ambient, seen = saved
        if snapshot.opaque:
            cast, seen = self._copy_cast(cast, seen)
        else:
            snapshot.restore()
        if cast is not self._cast:
            self._enter(cast)
        if self.engine is not None:
            self.engine.restore(engine)
        for generator, state in ambient:
            set_state(generator, state)
        return seen

    def _copy_cast(self, cast: EnvCopy, seen: Any) -> tuple[EnvCopy, Any]:
        copier = self._copier(self.streams.substitute)
        copier.memo.update({id(part): part for part in (*self._shared, *self._kept, self.streams.unwatched)})
        layers, mask, foreseen, seen = copier.copy([cast.layers, cast.mask, cast.foreseen, seen])
        return self._cast_of(layers, mask, foreseen), seen

    def copy_core(self) -> Any:
        """The unwrapped environment as it is now, apart from all later simulations."""
        return self._copy_cast(self._cast, None)[0].layers[-1]

    @property
    def constants(self) -> Collection[int]:
        """The ids of the tables, and of the engine's objects."""
        return self._cast.fixed

    def outline(self, labels: dict[int, Any] | None = None) -> list[Any]:
        fixed = self._cast.fixed | labels if labels else self._cast.fixed
        parts = self._outline_layers(Outline(fixed), self.layers)
        if self.engine is not None:
            parts.append(self.engine.outline())
        if self.streams.foresight:
            parts += map(position, (*self._cast.foreseen, *self.ambient))
        return parts

    def nbytes(self, saved: Any) -> int:
        snapshot: Snapshot = saved[1]
        return snapshot.nbytes() * (3 if snapshot.opaque else 1) + (
            self.engine.snapshot_bytes if self.engine else 0
        )
