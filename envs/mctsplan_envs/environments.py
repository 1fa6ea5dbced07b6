"""What `gymnasium.make` calls. Each returns a plain `ModelEnv`, so that a planner searches its model."""

from collections.abc import Callable
from typing import Any, TypeVar

from mctsplan import ModelEnv
from mctsplan_envs.light_dark import LightDark
from mctsplan_envs.rock_sample.rules import BLUNDER, RockSample
from mctsplan_envs.sailing import Sailing
from mctsplan_envs.tiger import Tiger

F = TypeVar("F", bound=Callable[..., Any])

_WASTED_LEG = -10.0
"""For tools that ignore masks, as `check_env` does: most of the headings at the start are illegal."""


def entry_point(function: F) -> F:
    """Gymnasium reads the render modes from the entry point, and only then offers "human" on top of them."""
    function.metadata = ModelEnv.metadata  # type: ignore[attr-defined]
    return function


@entry_point
def sailing(*, size: int = 10, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(Sailing(size=size), illegal_reward=_WASTED_LEG, render_mode=render_mode)


@entry_point
def tiger(*, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(Tiger(), render_mode=render_mode)


@entry_point
def light_dark(*, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(LightDark(), render_mode=render_mode)


@entry_point
def rock_sample(
    *,
    size: int = 7,
    rocks: int | None = None,
    instance_seed: int | None = None,
    render_mode: str | None = None,
) -> ModelEnv:
    model = RockSample(size=size, rocks=rocks, instance_seed=instance_seed)
    return ModelEnv(model, illegal_reward=BLUNDER, render_mode=render_mode)
