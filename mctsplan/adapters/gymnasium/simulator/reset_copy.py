"""Simulating an environment whose state is hidden.

The live one is copied once, and the copy is reset before anything reads it. Set-up, verification and all
simulations then know only this copy, so nothing in them can depend on the real state.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.inspection import refuse_unsupported
from mctsplan.adapters.gymnasium.simulator.env_simulator import is_result_of_reset
from mctsplan.adapters.gymnasium.simulator.live_simulator import LiveSimulator
from mctsplan.adapters.gymnasium.simulator.probing import random_steps
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.user_cloning import own_cloner
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.python_state.digests import digest, hash_outline, table_digest
from mctsplan.adapters.python_state.introspection import Kind, attributes, kind_of
from mctsplan.adapters.python_state.random_streams import RandomStreams, distinct
from mctsplan.errors import ProblemError, SnapshotError
from mctsplan.side_effects import no_side_effects, simulated

Initial = Callable[[Any, np.random.Generator], Any]

_TRIAL_STARTS, _TRIAL_STEPS = 8, 16


class Counter(NamedTuple):
    """An attribute of the unwrapped environment that counts an episode's steps."""

    name: str
    start: int
    direction: int


class ResetCopy(LiveSimulator):
    """The simulator of a belief. It has no live state: each simulation begins with `load` or `start`."""

    hidden = True
    _is_ready = False
    snapshots: PrivateCopy

    def __init__(self, env: Any, initial: Initial | None, perturb: Initial | None) -> None:
        refuse_unsupported(env)
        live, streams = WrapperStack(env, None), RandomStreams(np.random.SeedSequence(0), foresight=False)
        self.name, self.observation_space = live.name, getattr(env, "observation_space", None)
        self._initial, self._perturb = initial, perturb
        if initial is None and not hasattr(env, "reset"):
            raise ProblemError(f"{live.name} has no reset(), so a belief about it needs initial=.")
        resets = Reach(map(type, live.layers), start=("reset", "step"))
        shared = resets.generators()
        with _protecting(live, resets), no_side_effects(live.name):
            super().__init__(_copy_of(live, streams), streams, None, None)
            with streams.borrowing(shared, ()):
                first = self._begin(self._env)
            super().sync(*first)
            self.snapshots.outside_rngs = distinct(*self.snapshots.outside_rngs, *shared)
            self._save_all_that_varies()
            self.counter = self._find_counter()
        self.snapshots.conceals, self.discount, self._is_ready = False, 1.0, True

    @property
    def env(self) -> Any:
        """The simulated environment, with its wrappers."""
        return self.snapshots.layers[0]

    def sync(self, observation: Any = None, info: dict[str, Any] | None = None) -> None:
        """There is nothing to follow."""

    @simulated
    def start(self) -> None:
        """Go to a possible initial state. Only inside `isolated()`."""
        self.rewind()
        self.begin()

    def begin(self) -> None:
        """As `start`, without rewinding first."""
        self.observation, self.info = self.with_mask("reset", lambda: self._begin(self.env))
        # A generator that the reset has made would be out of the reach of `RandomStreams.restart`.
        outside = set(map(id, self.snapshots.outside_rngs))
        for layer in self.layers:
            for name, value in list(attributes(layer).items()):
                if kind_of(value) is Kind.GENERATOR and id(value) not in outside:
                    object.__setattr__(layer, name, self.streams.substitute(value))

    @contextmanager
    def constructing(self) -> Iterator[None]:
        """Keep the environment's constructor from leaving a trace."""
        reach = Reach([type(self.stack.core)], start=("__init__",))
        with no_side_effects(self.name), self.resets_undone(reach):
            yield

    def perturb(self) -> None:
        if self._perturb:
            self._perturb(self.env, self.streams.unwatched)

    @simulated
    def step(self, action: Any) -> tuple[Any, bool, bool]:
        self.observation, reward, terminated, truncated, self.info = self.play(action)
        return reward, terminated, truncated

    def key(self) -> int:
        return hash_outline([self.outline(), digest(self.observation)])

    def outline(self) -> Any:
        return self.snapshots.outline()

    def state_in(self, snapshot: Any) -> Any:
        self.load(snapshot)
        return self.snapshots.copy_core()

    def _audit(self) -> None:
        if self.shared.changed:
            raise self.shared.refusal("the states of a belief cannot each have their own")
        if self.snapshots.audit_tables() and self._is_ready:
            raise SnapshotError(
                f"A rare step of {self.name} changes a large attribute in a way that its source does not "
                "show. Assign to it directly, as in self.grid[place] = value."
            )

    def _note_randomness(self) -> None:
        self.deterministic = False

    @simulated
    def _begin(self, env: Any) -> tuple[Any, Any]:
        rng = self.streams.unwatched
        result: Any = env.reset(seed=int(rng.integers(2**31))) if hasattr(env, "reset") else (None, {})
        if not is_result_of_reset(result):
            raise ProblemError(
                f"The reset() of {self.name} returned {repr(result)[:80]}. Return (observation, info)."
            )
        if self._initial is None:
            return result  # type: ignore[no-any-return]
        given = self._initial(env, rng)
        if given is None:
            raise ProblemError(
                "initial= returned None. It must return the first observation of the state it sets up."
            )
        is_pair = is_result_of_reset(given) and not is_result_of_reset(result[0])
        return given if is_pair else (given, result[1])  # type: ignore[no-any-return]

    def _save_all_that_varies(self) -> None:
        """Treat as state the tables that differ between initial states, though no step changes them."""
        roles = self.stack.roles

        def tables() -> dict[tuple[int, str], Any]:
            return {
                (index, name): table_digest(getattr(self.snapshots.layers[index], name, None))
                for index, role in enumerate(roles)
                for name in role.tables
            }

        with self.isolated():
            self.rewind()
            first, varied = tables(), set()
            for _ in range(_TRIAL_STARTS if first else 0):
                self.start()
                self.perturb()
                varied |= {place for place, now in tables().items() if now != first[place]}
        for index, name in varied:
            roles[index].tables.discard(name)
        roles[-1].state = None
        self.follow_again()

    def _find_counter(self) -> Counter | None:
        """A whole number that each reset sets to one value, and each step moves by one."""
        core, found = (lambda: attributes(self.snapshots.layers[-1])), None
        with self.isolated():
            for _ in range(_TRIAL_STARTS):
                self.start()
                starts = {name: value for name, value in core().items() if type(value) is int}
                counters = {Counter(name, start, sign) for name, start in starts.items() for sign in (1, -1)}
                found = counters if found is None else found & counters
                play = random_steps(self, self.streams.probing, _TRIAL_STEPS - 1 if found else 0)
                for steps, _step in enumerate(play, 1):
                    found = {
                        one for one in found if core().get(one.name) == one.start + one.direction * steps
                    }
        return min(found or (), default=None)


def _copy_of(live: WrapperStack, streams: RandomStreams) -> Any:
    snapshots = PrivateCopy(live, streams)
    if snapshots.native is None:
        snapshots.follow()
    if snapshots.native is not None:
        raise SnapshotError(f"{live.name} keeps its state outside Python")
    return snapshots.layers[0]


@contextmanager
def _protecting(live: WrapperStack, reach: Reach) -> Iterator[None]:
    """Refuse an environment that shares its state with its copies, and undo what they did to it."""
    shared, cloner = GlobalState(reach, live.layers, live.name), own_cloner(live.layers[0])
    undo = None
    with suppress(Exception):  # a clone may fail in any way before the first reset
        undo = cloner and partial(cloner.restore, cloner.clone())
    try:
        with shared.kept():
            yield
        if shared.changed or shared.new_generator:
            raise SnapshotError(f"The reset() of {live.name} changes a global variable or a class attribute")
    except SnapshotError as error:
        if undo:
            undo()
        finding = str(error).partition(". ")[0]  # the usual remedies do not serve here
        raise SnapshotError(
            f"{finding}. A belief holds private copies, for which clone and restore cannot stand in. Keep "
            "the whole state in Python attributes of the instance, or write a partially_observed model."
        ) from None
