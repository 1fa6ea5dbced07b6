"""Refusing an environment whose constructor draws hidden state, which every copy would then share."""

import time
from operator import getitem
from typing import Any

import numpy as np
from gymnasium.envs.registration import load_env_creator

from mctsplan.adapters.gymnasium.simulator.probing import random_action
from mctsplan.adapters.gymnasium.simulator.reset_copy import ResetCopy
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.edits import Inventory, changed_paths, inventory_of, is_data
from mctsplan.adapters.python_state.generator_paths import name_of
from mctsplan.beliefs.parameters import Edit, Parameters
from mctsplan.errors import ProblemError
from mctsplan.side_effects import simulated

_BUILDS, _EPISODES, _STEPS = 12, 8, 32
_SECONDS = 2.0
"""A slow constructor is called fewer times."""


def refuse_drawn_in_constructor(core: Any, simulator: ResetCopy, parameters: Parameters) -> None:
    """Raise if new instances differ in an attribute that no reset redraws and no first observation shows."""
    inventories, place = _surveys(core, simulator), (getitem, len(simulator.snapshots.layers) - 1)
    drawn = {path: None for other in inventories[1:] for path in changed_paths(inventories[0], other)}
    for path in drawn:
        values = {one[path].digest: one[path].value for one in inventories if path in one}.values()
        own: Any = (place, *path[1:])
        if not all(map(is_data, values)) or parameters.varies(own):
            continue
        seen = {_play(simulator, parameters, Edit(own, value, False)) for value in values}
        if len({start for start, _ in seen}) < len(seen):
            raise ProblemError(
                f"The constructor of {simulator.name} draws `{name_of(path)}`, and reset() leaves it, so "
                "every state of the belief would hold the real one. Draw it in reset(), or in Belief(env, "
                "initial=...). If the agent may know it, draw it from a fixed seed or pass it in."
            )


def _surveys(core: Any, simulator: ResetCopy) -> list[Inventory]:
    """The attributes of several new instances; none if building one needs arguments or has side effects."""
    inventories, began = list[Inventory](), time.process_time()
    try:
        with simulator.constructing():
            while len(inventories) < (_BUILDS if time.process_time() - began < _SECONDS else 2):
                inventories.append(inventory_of([_build(core)]))
    except Exception:
        return []
    return inventories


@simulated
def _build(core: Any) -> Any:
    spec = getattr(core, "spec", None)
    if spec is None:
        return type(core)()
    build = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    return build(**{name: value for name, value in spec.kwargs.items() if name != "render_mode"}).unwrapped


def _play(simulator: ResetCopy, parameters: Parameters, edit: Edit) -> tuple[int, int]:
    """Digests of the first observations, and of all later results, in seeded episodes with this edit."""
    starts, steps = [], []
    with simulator.isolated():
        for seed in range(_EPISODES):
            simulator.reseed(seed)
            simulator.rewind()
            parameters.apply([edit])
            simulator.begin()
            starts.append(digest(simulator.observation))
            rng = np.random.default_rng(seed)
            for _ in range(_STEPS):
                reward, terminated, truncated = simulator.step(random_action(simulator, rng))
                steps.append(digest([simulator.observation, reward]))
                if terminated or truncated:
                    break
    return digest(starts), digest(steps)
