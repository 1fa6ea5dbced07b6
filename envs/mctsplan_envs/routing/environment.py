"""What `gymnasium.make("mctsplan/Routing-v0")` calls."""

from typing import Any

import numpy as np

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.common.settings import refuse_random_settings, whole_number
from mctsplan_envs.places.distances import farthest
from mctsplan_envs.places.instance import MOST_POINTS
from mctsplan_envs.routing.rules import Routing

_STOPS, _SIDE, _CAPACITY, _LARGEST_DEMAND = 20, 100.0, 30, 9


@entry_point
def routing(
    *, stops: int | None = None, instance_seed: int | None = None, render_mode: str | None = None, **data: Any
) -> ModelEnv:
    """`data` are the arguments of `Routing`. Without points or distances, they amend a random instance."""
    if data.get("points") is None and data.get("distances") is None:
        data = _random_instance(_STOPS if stops is None else stops, instance_seed or 0, data)
    else:
        refuse_random_settings(stops=stops, instance_seed=instance_seed)
    model = Routing(**data)
    # For tools that ignore masks: an illegal action costs as much as the longest way from the depot.
    return ModelEnv(
        model, illegal_reward=-farthest(model.instance.places, model.depot), render_mode=render_mode
    )


def _random_instance(stops: int, seed: int, given: dict[str, Any]) -> dict[str, Any]:
    size = whole_number("stops", stops, 1, MOST_POINTS - 1) + 1
    rng = np.random.default_rng(whole_number("instance_seed", seed, 0))
    points = rng.uniform(-_SIDE / 2, _SIDE / 2, (size, 2))
    demands = np.where(
        np.arange(size) == given.get("depot", 0), 0, rng.integers(_LARGEST_DEMAND, size=size) + 1
    )
    return {"demands": demands, "capacity": _CAPACITY, **given, "points": points}
