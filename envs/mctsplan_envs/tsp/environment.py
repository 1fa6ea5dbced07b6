"""What `gymnasium.make("mctsplan/TSP-v0")` calls."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.common.settings import refuse_random_settings, whole_number
from mctsplan_envs.places.distances import farthest
from mctsplan_envs.places.instance import MOST_POINTS
from mctsplan_envs.tsp.rules import HOME, TSP

_CITIES, _SIDE = 20, 100.0


@entry_point
def tsp(
    *,
    points: ArrayLike | None = None,
    distances: ArrayLike | None = None,
    metric: str = "euclidean",
    names: Iterable[Any] | None = None,
    cities: int | None = None,
    instance_seed: int | None = None,
    render_mode: str | None = None,
) -> ModelEnv:
    """Without points or distances, 20 `cities` are scattered over a square of side 100."""
    if points is None and distances is None:
        size = whole_number("cities", _CITIES if cities is None else cities, 1, MOST_POINTS)
        rng = np.random.default_rng(whole_number("instance_seed", instance_seed or 0, 0))
        points = rng.uniform(0, _SIDE, (size, 2))
        if metric == "haversine":
            points -= _SIDE / 2
    else:
        refuse_random_settings(cities=cities, instance_seed=instance_seed)
    model = TSP(points, distances=distances, metric=metric, names=names)
    # For tools that ignore masks: an illegal action costs as much as the longest way from home.
    return ModelEnv(model, illegal_reward=-farthest(model.places, HOME), render_mode=render_mode)
