"""The tile puzzles as Gymnasium environments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mctsplan import ModelEnv
from mctsplan_envs.common.entry_point import entry_point
from mctsplan_envs.common.settings import refuse_random_settings, whole_number
from mctsplan_envs.tiles.instance import MOST_COLOURS, MOST_SIDE
from mctsplan_envs.tiles.rules import BubbleBreaker, Clickomania, SameGame, Tiles

_ILLEGAL_REWARD = -1.0
"""The reward for an illegal cell. Tools that ignore masks, such as `check_env`, play many."""


def random_board(*, rows: int = 8, columns: int = 8, colours: int = 4, instance_seed: int = 0) -> Any:
    shape = whole_number("rows", rows, 1, MOST_SIDE), whole_number("columns", columns, 1, MOST_SIDE)
    rng = np.random.default_rng(whole_number("instance_seed", instance_seed, 0))
    return 1 + rng.integers(whole_number("colours", colours, 1, MOST_COLOURS), size=shape)


def _entry_point_of(game: type[Tiles]) -> Callable[..., ModelEnv]:
    @entry_point
    def make(
        *,
        board: Any = None,
        rows: int | None = None,
        columns: int | None = None,
        colours: int | None = None,
        instance_seed: int | None = None,
        render_mode: str | None = None,
    ) -> ModelEnv:
        settings = {"rows": rows, "columns": columns, "colours": colours, "instance_seed": instance_seed}
        if board is None:
            board = random_board(**{name: value for name, value in settings.items() if value is not None})
        else:
            refuse_random_settings(**settings)
        return ModelEnv(game(board), illegal_reward=_ILLEGAL_REWARD, render_mode=render_mode)

    return make


same_game = _entry_point_of(SameGame)
clickomania = _entry_point_of(Clickomania)
bubble_breaker = _entry_point_of(BubbleBreaker)
