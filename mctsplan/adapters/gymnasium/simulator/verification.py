"""Checks that a snapshot method can be trusted, before any decision rests on it."""

import random
import time
from inspect import ismodule
from typing import Any

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.gymnasium.inspection import old_gym
from mctsplan.adapters.gymnasium.masks.sources import mask_in
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.probing import (
    is_allowed,
    random_action,
    random_steps,
    step_with_copy,
)
from mctsplan.adapters.gymnasium.snapshots.clone_restore import CloneRestore
from mctsplan.adapters.python_state.digests import Outline, digest, hash_outline
from mctsplan.errors import ProblemError, SnapshotError
from mctsplan.model.generators import position
from mctsplan.model.guards.reach import imported_by, values_named_by
from mctsplan.notices import notify

_ENTROPY = frozenset({"default_rng", "RandomState", "Random", "SystemRandom", "urandom", "secrets", "uuid4"})
_JAX_RANDOM = ("jax.random.", "jax._src.random.")
_PARTS = ("observation", "reward", "terminated flag", "truncated flag")
_LONGEST_PLAY = 24
_ROUNDS = 6
_SLOW_STEP = 0.005
"""Seconds. An environment whose fastest step takes longer is probed sparingly."""
_FEW_PROBE_STEPS = 40

Play = list[tuple[Any, list[int]]]
"""Actions, each with the digests of what it led to."""


def verify(simulator: EnvSimulator) -> None:
    """Raise unless rewinding gives the same results again; learn what the steps reveal on the way."""
    snapshots = simulator.snapshots
    try:
        _take_first_step(simulator)
        if isinstance(snapshots, CloneRestore):
            _check_cloner(simulator, snapshots)
        difference = _compare_replays(simulator)
        if difference:
            _explain(simulator, difference)
    finally:
        if isinstance(snapshots, CloneRestore):
            snapshots.strict = False


def _take_first_step(simulator: EnvSimulator) -> None:
    """See that a step has the right form, how long it takes and whether it brings a mask."""
    with simulator.isolated():
        simulator.rewind()
        if simulator.masked:
            simulator.check_mask()
        action = random_action(simulator, simulator.streams.probing)
        started = time.process_time()
        result = simulator.snapshots.step(action)
        slow = time.process_time() - started > _SLOW_STEP
        if slow and not simulator.stack.profile.known:  # the first may have been compiling or importing
            simulator.rewind()
            started = time.process_time()
            simulator.snapshots.step(action)
            if time.process_time() - started > _SLOW_STEP:
                simulator.probe_steps = _FEW_PROBE_STEPS
    if isinstance(result, tuple | list) and len(result) == 4:
        raise old_gym(f"The step() of {simulator.name} returns four values, as in the old Gym")
    if not isinstance(result, tuple | list) or len(result) != 5:
        raise ProblemError(
            f"The step() of {simulator.name} returned {repr(result)[:80]}. "
            "Return (observation, reward, terminated, truncated, info)."
        )
    if not simulator.masked and mask_in(result[0], result[4]) is not None:
        simulator.look_for_masks(result[0], result[4])
        simulator.follow_again()


def _check_cloner(simulator: EnvSimulator, snapshots: CloneRestore) -> None:
    def clone() -> int | None:
        outline = Outline()
        hashed = hash_outline(snapshots.outline_clone(outline))
        return hashed if outline.complete else None

    snapshots.strict = True
    simulator.follow_again()
    with simulator.isolated():
        before = clone()
        readable = before is not None and before == clone()
        _play(simulator, _length(simulator))
        moved = clone()
        simulator.rewind()
        after = clone()
    if readable and before != moved == after:
        raise _faulty(simulator, "after some steps, restoring a clone left the state as it was")
    snapshots.keyed_by_path = not readable or before != after


def _length(simulator: EnvSimulator) -> int:
    longest = 8 if simulator.stack.library_only else _LONGEST_PLAY
    return max(1, min(longest, simulator.probe_steps // 8, simulator.steps_left or longest))


def _compare_replays(simulator: EnvSimulator) -> str | None:
    streams, length = simulator.streams, _length(simulator)
    brief = simulator.stack.library_only or simulator.probe_steps < 1_000
    with simulator.isolated():
        for _ in range(1 if brief else _ROUNDS):
            mark = streams.mark()
            first = _play(simulator, length)
            if simulator.probe_steps >= _FEW_PROBE_STEPS:
                _play(simulator, length)  # what a rewind misses may be left only by another path
            streams.return_to(mark)
            if difference := _replay(simulator, first):
                return difference
    return None


def _digests(simulator: EnvSimulator, result: Any) -> list[int]:
    return [digest(part) for part in (simulator.observation, *result)]


def _play(simulator: EnvSimulator, length: int) -> Play:
    simulator.rewind()
    steps = random_steps(simulator, simulator.streams.probing, length)
    return [(action, _digests(simulator, result)) for action, result in steps]


def _replay(simulator: EnvSimulator, play: Play) -> str | None:
    """Play the same actions again, and say where the results first differ."""
    simulator.rewind()
    for number, (action, expected) in enumerate(play, 1):
        if not is_allowed(simulator, action):
            return f"another action mask at step {number}"
        results = _digests(simulator, step_with_copy(simulator, action))
        for part, now, then in zip(_PARTS, results, expected, strict=True):
            if now != then:
                return f"another {part} at step {number}"
    return None


def uses_jax_random(reach: Reach) -> bool:
    """Whether the code refers to `jax.random` or to its functions, under whatever name.

    Running would not tell: JAX has no generators to watch, and a jitted function calls no Python.
    """
    if not reach.uses("jax"):
        return False
    values = [value for one in reach.functions for value in (*values_named_by(one), *imported_by(one))]
    modules = (value.__name__ if ismodule(value) else getattr(value, "__module__", "") for value in values)
    return any(f"{module}.".startswith(_JAX_RANDOM) for module in (*reach.modules, *modules))


def reseeds(simulator: EnvSimulator) -> bool:
    """Whether a step seeds a generator: it ends in the same state, whatever its state before."""
    if simulator.stack.reach.names.isdisjoint({"seed", "manual_seed"}):
        return False
    streams, ends = simulator.streams, []
    with simulator.isolated(), streams.draws_undone():
        play, generators = _play(simulator, 1), [generator for generator, _ in streams.mark()]
        for _ in range(2):
            for generator in generators:
                streams.reseed(generator)
            _replay(simulator, play)
            ends.append(set(map(position, generators)))
    return not ends[0].isdisjoint(ends[1])


def _explain(simulator: EnvSimulator, difference: str) -> None:
    """Replays disagree. Accept that if the code has chance that cannot be seeded, or else raise."""
    reach = simulator.stack.reach
    if reach.names.isdisjoint(_ENTROPY) and not reach.met(random.SystemRandom):
        raise _faulty(
            simulator, f"from the same state, the same actions and random numbers gave {difference}"
        )
    simulator.is_unseedable = True
    notify(
        f"{simulator.name} makes random numbers that the planner cannot seed, so the same seed will not "
        "repeat a search. Draw them from self.np_random to make it repeatable."
    )


def _faulty(simulator: EnvSimulator, finding: str) -> SnapshotError:
    if isinstance(simulator.snapshots, CloneRestore):
        return SnapshotError(
            f"{simulator.snapshots.cloner.label} do not restore {simulator.name}: {finding}. "
            "Make the clone hold everything that a step changes, and the restore put it all back."
        )
    return SnapshotError(
        f"{simulator.name} cannot be snapshotted: {finding}. Its steps depend on something outside the "
        "object, such as a global variable, a class attribute, a file or the time. Keep that state in the "
        "instance, or pass clone= and restore= that cover it."
    )
