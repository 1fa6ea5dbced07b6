"""The second environment in which a recorded episode is replayed."""

from contextlib import AbstractContextManager, suppress
from typing import Any

from gymnasium.envs.registration import load_env_creator

from mctsplan.adapters.code_analysis.syntax import written_names
from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.known_envs.profile import NativeState
from mctsplan.adapters.gymnasium.replay_edits import Change
from mctsplan.adapters.python_state.copying import Copier, UncopyableError
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.adapters.replay import Event, Recorder, outcome_of
from mctsplan.errors import ProblemError, SnapshotError
from mctsplan.model.generators import position, set_state, state_of


class Replay(NativeState):
    """A second environment, brought to a state by repeating the events that led there."""

    method = "a second environment, replayed from reset"
    snapshot_bytes = 1_000

    def __init__(self, live: Recorder, name: str, streams: RandomStreams) -> None:
        self._live, self._name, self._streams = live, name, streams
        self._reach = live.reach()
        self._outside = GlobalState(self._reach, [live.env], name)
        self.recorder = Recorder(self._build_apart(), None)
        self.recorder.watch = None
        self.recorder.env.np_random  # noqa: B018 - it must exist to be given a state
        self._positions: list[tuple[Any, bytes]] = []
        self._real: list[Any] = []
        self._drawn = False
        self._changed_after: Event | None = None
        self._changes: list[Change] = []
        """The changes made to the live environment after its last event."""

    def _build_apart(self) -> Any:
        """Build the second environment, which must not seed a real generator or share a live container."""
        live = [] if self._live.box2d else [self._live.env]
        before = Snapshot([*live, *self._reach.generators()], generators=True)
        try:
            with self._outside.kept():
                second = self._build()
        finally:
            before.restore()
        theirs, written = {id(part): part for part in walk(live)}, written_names(self._reach.functions)
        copier = Copier(lambda generator: generator)
        for holder in list(walk([second], theirs)):
            own = getattr(holder, "__dict__", {}) if kind_of(holder) is Kind.OBJECT else {}
            for name in sorted(written.intersection(own)):
                if id(own[name]) in theirs:
                    with suppress(UncopyableError):
                        own[name] = copier.copy(own[name])
        return second

    def isolated(self) -> AbstractContextManager[None]:
        return self._outside.kept()

    def _build(self) -> Any:
        core: Any = self._live.env
        if self._live.make is not None:
            second = self._live.make().unwrapped
            if second is core:
                raise SnapshotError(f"`make` returned {self._name} itself. It must build a new environment.")
        else:
            build: Any
            build, arguments, keywords = type(core), (), {}
            if hasattr(core, "_ezpickle_args") and type(core).__init__.__module__.startswith("gymnasium."):
                arguments, keywords = core._ezpickle_args, core._ezpickle_kwargs
            elif core.spec is not None:
                entry = core.spec.entry_point
                build, keywords = entry if callable(entry) else load_env_creator(entry), core.spec.kwargs
                keywords = {name: value for name, value in keywords.items() if name != "render_mode"}
            try:
                second = build(*arguments, **keywords).unwrapped
            except TypeError as error:
                raise SnapshotError(
                    f"A second {self._name} cannot be built for replays ({error}). "
                    "Say how: mctsplan.Replayable(env, make=lambda: ...)."
                ) from error
        vars(second).update(render_mode=None, spec=core.spec)
        return second

    def follow(self, core: Any) -> dict[int, Any]:
        if self._live.last is None:
            raise ProblemError(
                f"{self._name} has not been reset since it was wrapped in Replayable, so its episode "
                "is not on record. Call reset() on the wrapped environment."
            )
        watch = self._live.watch
        assert watch
        watch.compare()
        if watch.unrecorded:
            raise SnapshotError(
                f"`{watch.unrecorded}` of {self._name} was changed from outside during the episode, in a way "
                "that a replay cannot repeat. Change only numbers, strings, arrays and containers of them; "
                "or make the change within reset() or step()."
            )
        self._live.look_for_generators()
        self._real = list(self._live.generators().values())
        self.recorder.outside_rngs = self._live.outside_rngs
        self._changed_after, self._changes = self._live.last, list(watch.changes)
        root = self._mark(self._live)
        events = _events(self._live.last)
        edits = [event.edits for event in events if event.edits]
        changes = [change.digest for event in events for change in event.changes]
        changes += [change.digest for change in watch.changes]
        self.rules = digest(
            [events[0].argument, repr(events[0].generators), edits, changes, self._live.edits()]
        )
        self.recorder.last = None
        with self._outside.kept():
            generators = self._reach.generators()
            self.restore(root)
            if self._reach.generators() != generators:
                raise SnapshotError(
                    f"The reset() of {self._name} replaces a generator outside the instance, so a replay "
                    "would show the real future. Seed that generator in place, or draw from self.np_random."
                )
        self.shared = list(filter(self._is_real, self.recorder.generators().values()))
        self.observation = self.recorder.observation
        return {id(core): self.recorder.env, id(self._live): self.recorder}

    def _is_real(self, generator: Any) -> bool:
        return any(generator is real for real in self._real)

    def is_random(self) -> bool:
        self._drawn = self._drawn or any(position(generator) != at for generator, at in self._positions)
        return self._drawn

    def save(self) -> Any:
        return self._mark(self.recorder)

    def _mark(self, recorder: Recorder) -> Any:
        future = recorder.own_generators() if self._streams.foresight else {}
        changes = self._changes if recorder.last is self._changed_after else []
        return recorder.last, recorder.edits(), changes, {name: state_of(one) for name, one in future.items()}

    def restore(self, saved: Any) -> None:
        last, edits, changes, future = saved
        self.is_random()
        if self.recorder.last is not last:
            states = [state_of(generator) for generator in self._real]
            try:
                self._replay(last)
            finally:
                for generator, state in zip(self._real, states, strict=True):
                    set_state(generator, state)
        _edit(self.recorder.env, edits, changes)
        self.recorder.look_for_generators()
        found = self.recorder.own_generators()
        generators = {name: one for name, one in found.items() if not self._is_real(one)}
        for name, generator in generators.items():
            if name in future:
                set_state(generator, future[name])
            else:
                self._streams.reseed(generator)
        self._positions = [(generator, position(generator)) for generator in generators.values()]

    def _replay(self, last: Event) -> None:
        recorder = self.recorder
        recorder.last = None
        for event in _events(last):
            _edit(recorder.env, event.edits, event.changes)
            for name, state in event.generators.items():
                if (generator := recorder.generator(name)) is not None:
                    set_state(generator, state)
            result = recorder.play(event.argument, resetting=event.previous is None)
        if outcome_of(last.previous, last.argument, result) != last.outcome:
            raise SnapshotError(
                f"A replay of {self._name}'s episode ended in another state than the episode itself. "
                "Replays need an episode that follows from its seed, its attributes and its "
                "actions. Change nothing else during an episode, or pass clone= and restore=."
            )
        recorder.last = last
        recorder.note_result(result[0])

    def outline(self) -> Any:
        recorder = self.recorder
        assert recorder.last is not None
        future = recorder.own_generators().values() if self._streams.foresight else ()
        return [recorder.last.outcome, *map(position, future)]


def _edit(env: Any, scalars: dict[str, Any], changes: list[Change]) -> None:
    vars(env).update(scalars)
    for change in changes:
        change.make(env)


def _events(last: Event) -> list[Event]:
    events = [last]
    while events[-1].previous is not None:
        events.append(events[-1].previous)
    return events[::-1]
