"""The simulator for environments: a stage to play on, and what is seen there."""

import copy
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.gymnasium.futures.surveyor import notify_hidden_state
from mctsplan.adapters.gymnasium.masks.inner import FOUND, KEY, InnerMask
from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.adapters.gymnasium.masks.sources import IN_RESULT, find_mask_source, mask_in
from mctsplan.adapters.gymnasium.simulator.fidelity import require_fidelity
from mctsplan.adapters.gymnasium.simulator.private_episodes import EnvSurveyor
from mctsplan.adapters.gymnasium.simulator.recovery import Recovery
from mctsplan.adapters.gymnasium.simulator.verification import verify
from mctsplan.adapters.gymnasium.snapshots.clone_restore import CloneRestore
from mctsplan.adapters.gymnasium.snapshots.method import SnapshotMethod
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.snapshots.replay import Replay
from mctsplan.adapters.gymnasium.user_cloning import Cloner
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.gymnasium.wrappers import planning_space
from mctsplan.adapters.python_state.digests import digest, seal
from mctsplan.adapters.python_state.introspection import walk
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.simulator import UNKNOWN, Simulator
from mctsplan.side_effects import no_side_effects, simulated


class Saved(NamedTuple):
    snapshots: Any
    shared: Any
    futures: Any


class EnvSimulator(Simulator):
    """Plays ahead in a Gymnasium environment, or in any object with its `step`."""

    def __init__(self, env: Any, streams: RandomStreams, cloner: Cloner | None, mask: Any) -> None:
        self._env, self._cloner, self._mask = env, cloner, mask
        self.streams = streams
        self.stack: WrapperStack = None  # type: ignore[assignment]
        self.info: Any = None
        self.erratic = False
        """Whether steps draw on randomness that no generator here controls."""
        self._space: int | None = None
        self._root: Any = None
        self.deterministic = True
        self._depth, self._is_twin = 0, False
        self.futures: Futures | None = None
        """What the environment has drawn ahead of its time."""
        self._surveyor: EnvSurveyor | None = None

    @simulated
    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        if self.stack is None or not self.stack.is_current():
            try:
                self.stack = WrapperStack(self._env, self._mask)
                with self._guard():
                    self._set_up(observation, info)
            except BaseException:
                self.stack = None  # type: ignore[assignment]
                raise
        self.snapshots.find_ambient()
        with self._guard():
            self._follow(observation, info)
            if self._surveyor and self._surveyor.is_out_of_date():
                self._learn(self._survey)

    def _guard(self) -> Any:
        if self.stack.closed:
            return nullcontext()
        return no_side_effects(self.stack.name, in_place=self._cloner is not None)

    def live_key(self) -> int | None:
        if self.stack is None or not self.stack.is_current():
            return None
        self.snapshots.follow()
        return self.key()

    def _set_up(self, observation: Any, info: Any) -> None:
        stack = self.stack
        self.name, self.repeats, self.probe_steps = (
            stack.name,
            stack.profile.repeats,
            stack.profile.probe_steps,
        )
        self.snapshots, self.futures, self._surveyor = self._new_stage(), None, None
        covered = self.snapshots.covered if isinstance(self.snapshots, CloneRestore) else ()
        self.shared = GlobalState(stack.reach, stack.layers, stack.name, leaving=covered)
        # A reward that shrinks with a clock that keys leave out would differ between visits to one edge.
        # It is paid in full instead, and a discount does the shrinking.
        is_left_out = stack.profile.clock in stack.roles[-1].ignored
        self._impatience = stack.profile.impatience(stack.core) if is_left_out else 0.0
        self.discount = 1.0 - self._impatience
        self._recovery = Recovery(self)
        self._root = None
        self.look_for_masks(observation, info)
        self._given = observation, info
        started = time.perf_counter()
        self._learn(lambda: verify(self))
        if not self.hidden and not stack.closed:
            require_fidelity(self, time.perf_counter() - started)
            self._surveyor = EnvSurveyor(self)
            self._learn(self._survey)
        self.method, self.replays = self.snapshots.method, self.snapshots.method == Replay.method
        self.snapshot_bytes = self.snapshots.nbytes(self._root.snapshots)
        if stack.profile.reveals and not self.hidden:
            self.sees_hidden_state = True
            notify_hidden_state(self.name, stack.profile.reveals)

    def _new_stage(self) -> SnapshotMethod:
        stack, streams = self.stack, self.streams
        return CloneRestore(stack, streams, self._cloner) if self._cloner else PrivateCopy(stack, streams)

    def _learn(self, check: Callable[[], None]) -> None:
        """Run a check from the live state, and again each time that it finds more state."""
        while True:
            with suppress(RestartSearch):
                self.follow_again()
                return check()

    def _survey(self) -> None:
        assert self._surveyor
        self.futures = None
        found = self._surveyor.survey()
        self.sees_hidden_state = found.hidden is not None or self.stack.profile.reveals is not None
        if found.futures:
            self.futures = found.futures
            self.streams.start_over(self._surveyor.count)  # the checks have played the real future
            if isinstance(self.snapshots, CloneRestore):
                self.snapshots.writes_fields = True
        self.follow_again()

    def twin(self, streams: RandomStreams) -> "EnvSimulator":
        """Another simulator of the same live state. What happens there leaves this one's streams alone."""
        twin = copy.copy(self)
        twin.streams, twin.futures, twin._surveyor, twin._depth = streams, None, None, 0
        twin._is_twin = True
        twin.snapshots, twin._recovery = twin._new_stage(), Recovery(twin)
        twin.snapshots.follow()
        twin.take_root(self._at_root[0], self._at_root[1])
        return twin

    def roots(self) -> list[Any]:
        """The objects that hold the simulated state."""
        return [*self.snapshots.layers, *self.shared.variables]

    @property
    def value_scale(self) -> float:
        """What success at the next step really pays, where the search is paid 1 for it."""
        if self.discount == 1:
            return 1.0
        return float(1 - self._impatience * (getattr(self.stack.core, str(self.stack.profile.clock)) + 1))

    def connection(self) -> str | None:
        """The kind of a socket, a pipe or a subprocess through which the environment's state is reached."""
        kinds = socket.socket, subprocess.Popen, Connection
        found = (part for part in walk(self.snapshots.layers) if isinstance(part, kinds))
        return next((type(part).__name__ for part in found), None)

    def look_for_masks(self, observation: Any, info: Any) -> None:
        self.source = find_mask_source(self.stack, observation, info)
        self.masked = self.source is not None
        layers = [role.layer for role in self.stack.roles]
        self.inner_mask = InnerMask.of(layers) if self.source is IN_RESULT else None

    def with_mask(self, method: str, call: Callable[[], Any]) -> Any:
        """The result of a step or a reset, with the mask in its info if wrappers keep that from showing."""
        return self.inner_mask.watch(self.snapshots.layers, method, call) if self.inner_mask else call()

    def play(self, action: Any) -> Any:
        return self.with_mask("step", lambda: self._step(action)) if self.inner_mask else self._step(action)

    def _follow(self, observation: Any, info: Any) -> None:
        stack, snapshots, previous = self.stack, self.snapshots, self._root
        space = planning_space(stack.layers)
        if (space_digest := digest(space)) != self._space:
            self._space, self.actions = space_digest, actions_of(space)
            self._reader = MaskReader(self.actions, self.name)
        snapshots.follow()
        snapshots.conceals = not self.streams.foresight and stack.profile.conceals(snapshots.layers[-1])
        surveys = self._surveyor and self._surveyor.count
        rules, self.rules = (
            self.rules,
            seal([snapshots.rules, stack.constants(), self.shared.rules(), space_digest, surveys]),
        )
        self.steps_left = stack.steps_left()
        self._given = observation, info
        self.take_root(observation, self.inner_mask.info_for(observation, info) if self.inner_mask else info)
        if observation is UNKNOWN and not self.inner_mask:
            self.take_root(self._recovery.observation(), info)
        if self.source is IN_RESULT and mask_in(self.observation, self.info) is None:
            mask = self._recovery.mask(previous if rules == self.rules else None)
            self.take_root(self.observation, {FOUND: mask})
        if observation is UNKNOWN and self.inner_mask:  # trying guesses at it takes the mask
            self.take_root(self._recovery.observation(), self.info)
        if snapshots.conceals:
            self.rewind()
        self._note_randomness()

    @simulated
    def observe(self) -> Any:
        if self.observation is UNKNOWN:  # so this is the root
            self.take_root(self._recovery.first_observation(), self.info)
        return self.observation

    def follow_again(self) -> None:
        """Take the same live state once more, after learning something about how to simulate it."""
        self._root = None
        self._follow(*self._given)

    def take_root(self, observation: Any, info: Any) -> None:
        """Make the simulated state the root."""
        self.observation, self.info = self._at_root = observation, info
        self._step = self.snapshots.step
        try:
            self._root = self.save()
            if self.futures:
                self.futures.require_in_range(self._root.futures)
        except CannotRedrawError as error:
            assert self._surveyor
            raise self._surveyor.cannot_redraw(error) from None

    @contextmanager
    def isolated(self) -> Iterator[None]:
        self._depth += 1
        try:
            if self._depth > 1:
                yield
            else:
                with self._guard(), self.shared.kept(), self.snapshots.isolated():
                    self._step = self.snapshots.step
                    if self.futures:  # not even a step without a rewind may meet the real future
                        self.futures.redraw(
                            self.roots(), self.futures.read_known(self.roots()), self.streams.unwatched
                        )
                    yield
                self._audit()
        finally:
            self._depth -= 1
            self._step = self.snapshots.step
            self._note_randomness()

    def _audit(self) -> None:
        """Void the simulations if they changed something that keys and snapshots took for a constant."""
        if not self._is_twin:  # its resets may make generators
            self.shared.require_no_new_generator()
        if self.snapshots.audit_tables() | self.shared.has_grown:
            self._root = None
            raise RestartSearch

    def _note_randomness(self) -> None:
        conceals = self.snapshots.conceals or self.futures is not None
        random = not self.streams.foresight and (conceals or self.snapshots.is_random())
        self.deterministic = not random and not self.erratic

    def rewind(self) -> None:
        self.load(self._root)

    @simulated
    def load(self, snapshot: Any) -> None:
        snapshots = self.snapshots
        self.observation, self.info = snapshots.restore(snapshot.snapshots)
        self.shared.load(snapshot.shared)
        self._step = snapshots.step
        if snapshots.conceals and (self._depth or self._cloner is None):
            self.stack.profile.redraw(snapshots.layers[-1], self.streams.unwatched)
        if self.futures and self._depth:
            self.futures.redraw(self.roots(), snapshot.futures, self.streams.unwatched)

    def random_state(self) -> Any:
        return self.streams.mark()

    def set_random_state(self, luck: Any) -> None:
        self.streams.return_to(luck)

    def reseed(self, seed: int) -> None:
        self.streams.restart(seed)

    def save(self) -> Any:
        futures = self.futures and self.futures.read_known(self.roots())
        return Saved(self.snapshots.save((self.observation, self.info)), self.shared.save(), futures)

    @simulated
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        self.observation, reward, terminated, truncated, self.info = self.play(action)
        # A clock that keys leave out must not mark this step as the last wherever else it is met.
        if truncated and self.stack.clock_has_run_out(self.snapshots.layers[-1]):
            truncated = False
        if terminated and self.discount < 1 and reward > 0:
            reward = 1.0
        return reward, terminated, truncated

    def key(self) -> int:
        if self.futures is None:
            return seal(self.snapshots.outline() + self.shared.outline())
        with self.futures.hidden_from_keys(self.roots()) as labels:
            return seal(self.snapshots.outline(labels) + self.shared.outline(labels))

    def legal(self) -> NDArray[np.intp]:
        return self._reader.legal(self.current_mask())

    def nearest_legal(self, action: Any) -> Any:
        return self._reader.nearest(self.current_mask(), action) if self.masked else action

    def check_mask(self) -> None:
        self._reader.check(self.current_mask())

    @simulated
    def current_mask(self) -> Any:
        if self.source is None:
            return None
        if self.source.ask is not None:
            return self.source.ask(self.snapshots)
        mask = mask_in(self.observation, self.info)
        if mask is None:
            raise ProblemError(
                f'A step of {self.name} came without the "{KEY}" that others have. '
                "Include it at every step, or pass mask=."
            )
        return mask
