"""Playing ahead in an environment from a root state, without trace."""

import copy
import socket
import subprocess
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from multiprocessing.connection import Connection
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.code_analysis.signatures import accepts_keyword
from mctsplan.adapters.global_state import GlobalState, resets_undone
from mctsplan.adapters.gymnasium.futures.cells import cells_of, is_scalar
from mctsplan.adapters.gymnasium.futures.fields import fields_of, write
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.gymnasium.futures.surveyor import Surveyor
from mctsplan.adapters.gymnasium.masks.inner import KEY, InnerMask
from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.adapters.gymnasium.masks.sources import IN_RESULT, find_mask_source, mask_in
from mctsplan.adapters.gymnasium.snapshots.clone_restore import CloneRestore
from mctsplan.adapters.gymnasium.snapshots.method import SnapshotMethod
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.user_cloning import Cloner
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.problem import retrying
from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.adapters.python_state.generator_paths import follow_path
from mctsplan.adapters.python_state.introspection import walk
from mctsplan.adapters.python_state.new_generators import noticing_new_generators
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.simulator import Simulator
from mctsplan.side_effects import no_side_effects, simulated

_LONGEST_FIELD = 64
"""A longer series would be slow to read at every step."""


class Saved(NamedTuple):
    """A simulated state: that of the layers, of the global variables, and of the future draws."""

    snapshots: Any
    shared: Any
    futures: Any


class EnvSimulator(Simulator):
    """Plays ahead in a Gymnasium environment, or in any object with its `step`.

    This class only plays. A subclass sets it up, checks it, and keeps its root at the live state.
    """

    stack: WrapperStack
    snapshots: SnapshotMethod
    shared: GlobalState
    futures: Futures | None = None
    """The random numbers that the environment draws ahead of their use. Each simulation redraws them."""
    surveyor: Surveyor | None = None
    """What finds those."""
    _reader: MaskReader

    def __init__(self, streams: RandomStreams, cloner: Cloner | None) -> None:
        self.streams, self._cloner = streams, cloner
        self.info: Any = None
        self.deterministic = True
        self.is_unseedable = False
        """Whether steps draw on randomness that no generator here controls."""
        self.settings: list[Any] = []
        """An outline of the environment's parameters and global variables, as of the root."""
        self._root: Any = None
        self._time_penalty = 0.0
        self._depth, self._is_duplicate = 0, False

    @abstractmethod
    def follow_again(self) -> None:
        """Take the same live state as the root again, after learning more about how to simulate it."""

    def _guard(self) -> Any:
        if self.stack.library_only:
            return nullcontext()
        return no_side_effects(self.stack.name, in_place=self._cloner is not None)

    def _new_snapshots(self) -> SnapshotMethod:
        stack, streams = self.stack, self.streams
        return CloneRestore(stack, streams, self._cloner) if self._cloner else PrivateCopy(stack, streams)

    def duplicate(self, streams: RandomStreams) -> "EnvSimulator":
        """Another simulator of the same live state, for experiments that must not move this one's streams."""
        other = copy.copy(self)
        other.streams, other.futures, other.surveyor, other._depth = streams, None, None, 0
        other._is_duplicate = True
        other.snapshots = other._new_snapshots()
        other.snapshots.follow()
        other.take_root(*self._at_root)
        return other

    @property
    def layers(self) -> list[Any]:
        """The wrappers and the environment that simulations step."""
        return self.snapshots.layers

    def roots(self) -> list[Any]:
        """The objects that hold the simulated state."""
        return [*self.layers, *self.shared.variables]

    def resets_undone(self, reach: Reach) -> AbstractContextManager[None]:
        """Afterwards, undo what the code in `reach` has done to global variables and generators."""
        return resets_undone(reach, self.stack.layers, self.name, self.streams)

    @property
    def value_scale(self) -> float:
        """What success at the next step really pays, if `step` reports it as 1 with a discount."""
        if self.discount == 1:
            return 1.0
        return float(1 - self._time_penalty * (getattr(self.stack.core, str(self.stack.profile.clock)) + 1))

    def connection(self) -> str | None:
        """The class name of a socket, a pipe or a subprocess that the environment holds, if any."""
        kinds = socket.socket, subprocess.Popen, Connection
        found = (part for part in walk(self.snapshots.layers) if isinstance(part, kinds))
        return next((type(part).__name__ for part in found), None)

    def look_for_masks(self, observation: Any, info: Any) -> None:
        self.source = find_mask_source(self.stack, observation, info)
        self.masked = self.source is not None
        layers = [role.layer for role in self.stack.roles]
        self.inner_mask = InnerMask.of(layers) if self.source is IN_RESULT else None

    def with_mask(self, method: str, call: Callable[[], Any]) -> Any:
        """The result of a step or a reset, with the mask added to its info if wrappers would hide it."""
        return self.inner_mask.watch(self.snapshots.layers, method, call) if self.inner_mask else call()

    def play(self, action: Any) -> Any:
        return self.with_mask("step", lambda: self._step(action)) if self.inner_mask else self._step(action)

    def take_root(self, observation: Any, info: Any) -> None:
        """Make the simulated state the root."""
        self.observation, self.info = self._at_root = observation, info
        self._step = self.snapshots.step
        try:
            self._root = self.save()
            if self.futures:
                self.futures.require_in_range(self._root.futures)
        except CannotRedrawError as error:
            assert self.surveyor
            raise self.surveyor.cannot_redraw(error) from None

    @contextmanager
    def isolated(self) -> Iterator[None]:
        self._depth += 1
        try:
            if self._depth > 1:
                yield
            else:
                with self._guard(), self.shared.kept(), self.snapshots.isolated(), self._watch_steps():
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

    def _watch_steps(self) -> AbstractContextManager[None]:
        if self.stack.library_only:
            return nullcontext()
        codes = self.step.__code__, self.current_mask.__code__
        return noticing_new_generators(codes, self.streams.note_new_generator)

    def _audit(self) -> None:
        """Restart the search if it has changed something that keys and snapshots took for a constant."""
        if not self._is_duplicate:  # its resets may make generators
            self.shared.require_no_new_generator()
        if self.surveyor:
            self.surveyor.audit()
        if self.snapshots.audit_tables() | self.shared.has_grown:
            self._root = None
            raise RestartSearch

    def _note_randomness(self) -> None:
        conceals = self.snapshots.conceals or self.futures is not None
        random = not self.streams.foresight and (conceals or self.snapshots.is_random())
        self.deterministic = not random and not self.is_unseedable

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

    def save(self) -> Any:
        futures = self.futures and self.futures.read_known(self.roots())
        return Saved(self.snapshots.save((self.observation, self.info)), self.shared.save(), futures)

    @simulated
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        self.observation, reward, terminated, truncated, self.info = self.play(action)
        # Keys leave out the step count, so the same node is also met with time to spare.
        if truncated and self.stack.clock_has_run_out(self.snapshots.layers[-1]):
            truncated = False
        if terminated and self.discount < 1 and reward > 0:
            reward = 1.0
        return reward, terminated, truncated

    def reset(self, seed: int | None) -> None:
        env = self.snapshots.outermost
        reset = partial(env.reset, seed=seed) if accepts_keyword(env.reset, "seed") else env.reset
        result = self.with_mask("reset", reset)
        self.observation, self.info = result if is_result_of_reset(result) else (result, {})

    def key(self) -> int:
        return hash_outline(self.outline())

    def outline(self) -> Any:
        if self.futures is None:
            return self.snapshots.outline() + self.shared.outline()
        with self.futures.hidden_from_keys(self.roots()) as labels:
            return self.snapshots.outline(labels) + self.shared.outline(labels)

    def fields(self) -> list[Hashable]:
        snapshots, roles = self.snapshots, self.stack.roles
        # A user's own cloning works in the live environment, where no field may be written.
        if self.stack.library_only or snapshots.conceals or self._cloner:
            return []
        roots = [layer if role.counts else None for role, layer in zip(roles, self.layers, strict=True)]
        ignored = {name for role in roles for name in (*role.ignored, *role.tables)}
        drawn = [future.path for future in self.futures.futures] if self.futures else []
        return [
            path
            for path in fields_of(roots, set(map(id, self.layers)), ignored)
            if not any(path[: len(other)] == other[: len(path)] for other in drawn)
        ]

    def read_field(self, field: Any) -> Any:
        value = follow_path(self.layers, field)
        if is_scalar(value):
            return value
        size = value.size if isinstance(value, np.ndarray) else length_hint(value)
        cells = cells_of(value) if size <= _LONGEST_FIELD else None
        return cells if cells is None or cells.dtype != object or all(map(is_scalar, cells.flat)) else None

    def write_field(self, field: Any, value: Any) -> None:
        write(self.layers, field, value, fresh=True)

    def random_state(self) -> Any:
        return self.streams.mark()

    def set_random_state(self, state: Any) -> None:
        self.streams.return_to(state)

    def reseed(self, seed: int) -> None:
        self.streams.restart(seed)

    def seed_steps(self, seed: int) -> None:
        self.streams.seed_used(seed, redraws=self.futures is not None or self.snapshots.conceals)

    def _check_from_root(self, check: Callable[[], None]) -> None:
        """Run a check from the live state, and again each time that it finds more state."""

        def attempt() -> None:
            self.follow_again()
            check()

        retrying(attempt)

    def _survey(self) -> None:
        assert self.surveyor
        self.futures = None
        found = self.surveyor.survey()
        self.sees_hidden_state = found.hidden is not None or self.stack.profile.reveals is not None
        if found.futures:
            self.futures = found.futures
            self.streams.start_over(self.surveyor.count)  # the checks have played the real future
            if isinstance(self.snapshots, CloneRestore):
                self.snapshots.writes_fields = True
        self.follow_again()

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


def is_result_of_reset(result: Any) -> bool:
    return isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
