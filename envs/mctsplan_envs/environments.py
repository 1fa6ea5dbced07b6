"""What `gymnasium.make` calls. Each returns a plain `ModelEnv`, so that a planner searches its model."""

from collections.abc import Callable
from typing import Any, TypeVar

from mctsplan import ModelEnv, State
from mctsplan_envs.connect_four import ConnectFour
from mctsplan_envs.sailing import Sailing
from mctsplan_envs.tic_tac_toe import TicTacToe

F = TypeVar("F", bound=Callable[..., Any])
Opponent = Callable[[State], int]

_WASTED_LEG = -10.0
"""For tools that ignore masks, as `check_env` does: most of the headings at the start are illegal."""


def entry_point(function: F) -> F:
    """Gymnasium reads the render modes from the entry point, and only then offers "human" on top of them."""
    function.metadata = ModelEnv.metadata  # type: ignore[attr-defined]
    return function


@entry_point
def connect_four(
    *,
    rows: int = 6,
    columns: int = 7,
    connect: int = 4,
    opponent: Opponent | None = None,
    seat: int = 0,
    render_mode: str | None = None,
) -> ModelEnv:
    model = ConnectFour(rows=rows, columns=columns, connect=connect)
    return ModelEnv(model, opponent=opponent, seat=seat, render_mode=render_mode)


@entry_point
def sailing(*, size: int = 10, render_mode: str | None = None) -> ModelEnv:
    return ModelEnv(Sailing(size=size), illegal_reward=_WASTED_LEG, render_mode=render_mode)


@entry_point
def tic_tac_toe(
    *, opponent: Opponent | None = None, seat: int = 0, render_mode: str | None = None
) -> ModelEnv:
    return ModelEnv(TicTacToe(), opponent=opponent, seat=seat, render_mode=render_mode)
