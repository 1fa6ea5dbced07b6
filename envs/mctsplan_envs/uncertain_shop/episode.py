"""Playing an episode on durations that are fixed beforehand, and hidden from the policy."""

from __future__ import annotations

import copy
from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from mctsplan import SettingError, State
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.shop.instance import make_instance
from mctsplan_envs.shop.schedule import Schedule, checked_schedule

if TYPE_CHECKING:
    from mctsplan_envs.uncertain_shop.rules import UncertainShop


def play_episode(shop: UncertainShop, policy: Callable[[State], int], seed: int | None) -> Schedule:
    if not callable(policy):
        raise SettingError(f"policy={policy!r} cannot be called. Give a function from a state to an action.")
    generator = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
    last_stages = shop.distribution.draw(generator, shop.operations)
    # Only this copy knows the durations. The policy, and any planner in it, has the shop itself.
    world: Any = copy.copy(shop)
    world.ends_now = lambda operation, stage, rng: bool(stage == last_stages[operation])

    state, done = shop.initial_state(), False
    while not done:
        _, done = world.step(state, _choice(shop, policy, state), None)
    return _schedule(shop, state, shop.duration * shop.factors[last_stages])


def _choice(shop: UncertainShop, policy: Callable[[State], int], state: State) -> int:
    out = np.empty(shop.jobs + 1, np.int64)
    legal, action = out[: shop.legal_actions(state, out)].tolist(), policy(state.copy())
    if not isinstance(action, Integral) or action not in legal:
        raise SettingError(f"The policy returned {action!r} at time {state.time:g}. Return one of {legal}.")
    return int(action)


def _schedule(shop: UncertainShop, state: State, durations: Any) -> Schedule:
    """The record of a finished episode, checked against the durations that were drawn."""
    drawn = iter(durations.tolist())
    jobs = {
        name: [(machine, next(drawn)) for (machine,) in operations]
        for name, operations in shop.instance.jobs.items()
    }
    ends = state.start + shop.duration * shop.factors[state.stage]
    instance = make_instance(jobs, release=shop.release)
    return checked_schedule(
        instance, shop.machine.tolist(), [*map(_tidy, state.start)], [*map(_tidy, ends)], _tidy(state.time)
    )


def _tidy(time: float) -> float:
    """Without the rounding noise of the sums that led to it, where that stays within the checker's slack."""
    short = float(f"{time:.12g}")
    return short if abs(short - time) <= 1e-14 * time else float(time)
