"""Checking that a private copy behaves like the real environment.

The real one must not change, so it is stepped in a forked process. Only the verdict comes back, which tells
nothing of the real future.
"""

import copy
from itertools import pairwise

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import numbers_in
from mctsplan.adapters.gymnasium.known_envs.atari import Atari
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.forking import ask_a_fork
from mctsplan.adapters.gymnasium.simulator.probing import random_action
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.snapshots.replay import Replay
from mctsplan.adapters.python_state.introspection import Kind, kind_of, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import SnapshotError
from mctsplan.side_effects import simulated

_PARTS = ("observation", "reward", "terminated flag")
_STEPS = 16


def require_fidelity(simulator: EnvSimulator, seconds: float) -> None:
    """Raise if the real environment behaves otherwise than its copy. `seconds` is about how long it takes."""
    if not _can_be_compared(simulator):
        return
    difference = ask_a_fork(lambda: _difference(simulator).encode(), simulator.stack, seconds).decode()
    if difference:
        raise SnapshotError(
            f"{simulator.name} cannot be snapshotted: with the same actions and random numbers, a copy "
            f"gave {difference} than the environment itself. It depends on something that no copy has, such "
            "as a view of native memory or its own id(). Give it clone_state() and restore_state(state)."
        )


def _can_be_compared(simulator: EnvSimulator) -> bool:
    stack, snapshots = simulator.stack, simulator.snapshots
    is_copy = isinstance(snapshots, PrivateCopy) and snapshots.method != Replay.method
    if not is_copy or stack.library_only or simulator.is_unseedable:
        return False
    if isinstance(stack.profile, Atari):
        return False  # no copy knows which action would stick
    # A copy of a set may list its members in another order, so that the same random number picks another.
    return simulator.deterministic or not any(
        isinstance(part, set | frozenset) for part in walk(stack.layers)
    )


@simulated
def _difference(simulator: EnvSimulator) -> str:
    layers = [role.layer for role in simulator.stack.roles]
    for part in [layers[-1], *(part for part in walk(layers) if kind_of(part) is Kind.SPACE)]:
        getattr(part, "np_random", None)  # it is made on first use, and the copy must have the same
    other = simulator.duplicate(RandomStreams(np.random.SeedSequence(0), foresight=True))
    rng = np.random.default_rng(0)
    other.snapshots.conceals = False
    with other.isolated():
        for _ in range(2):  # twice, so that a rewind is tested too
            other.rewind()
            actions, expected = [], []
            for _ in range(min(_STEPS, other.probe_steps // 4, other.steps_left or _STEPS)):
                actions.append(random_action(other, rng))
                result = other.play(copy.deepcopy(actions[-1]))
                other.observation, other.info = result[0], result[4]
                expected.append(list(map(numbers_in, result[:3])))
                if result[2] or result[3]:
                    break
    for outer, inner in pairwise(layers):
        outer.env = inner
    if getattr(layers[-1], "render_mode", None) == "human":
        vars(layers[-1])["render_mode"] = None
    for number, (action, foreseen) in enumerate(zip(actions, expected, strict=True), 1):
        for part, real, copied in zip(
            _PARTS, map(numbers_in, layers[0].step(action)), foreseen, strict=False
        ):
            if real.shape != copied.shape or not np.allclose(real, copied, rtol=1e-4, atol=1e-6):
                return f"another {part} at step {number}"
    return ""
