"""Checking an episode that a user's policy plays: each of its actions, and the schedule that results."""

from numbers import Integral
from typing import Any

from mctsplan import SettingError, State
from mctsplan_envs.shop.instance import make_instance
from mctsplan_envs.shop.schedule import Schedule, checked_schedule
from mctsplan_envs.uncertain_shop.tables import UncertainShopTables


def require_legal(action: Any, legal: list[int], state: State) -> int:
    if not isinstance(action, Integral) or action not in legal:
        raise SettingError(f"The policy returned {action!r} at time {state.time:g}. Return one of {legal}.")
    return int(action)


def checked_record(shop: UncertainShopTables, state: State, durations: Any) -> Schedule:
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
