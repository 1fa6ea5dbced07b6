"""Random boards, and exhaustive search by the checker's rules."""

import copy

import numpy as np

from mctsplan_envs import BubbleBreaker, Clickomania, SameGame
from mctsplan_envs.tiles.checker import Replay

GAMES = {SameGame: "SameGame", Clickomania: "Clickomania", BubbleBreaker: "Bubble Breaker"}


def random_rows(rows, columns, colours, seed):
    return (1 + np.random.default_rng(seed).integers(colours, size=(rows, columns))).tolist()


def legal(model, state):
    out = np.zeros(model.action_space.n, np.int64)
    return out[: model.legal_actions(state, out)].tolist()


def grid_of(replay, rows):
    return tuple(tuple(replay.colour(r, c) or 0 for c in range(len(rows[0]))) for r in range(len(rows)))


def first_cells(replay, rows):
    """The lowest cell in the leftmost column of each group."""
    groups = (replay.group(*cell) for cell in np.ndindex(len(rows), len(rows[0])))
    return {min(group, key=lambda cell: (cell[1], -cell[0])) for group in groups if len(group) > 1}


def best_score(game, rows):
    known = {}

    def best_from(replay):
        grid = grid_of(replay, rows)
        if grid not in known:
            scores = []
            for cell in first_cells(replay, rows):
                after = copy.deepcopy(replay)
                scores.append(after.play(*cell).points + best_from(after))
            known[grid] = max(scores, default=replay.end_points())
        return known[grid]

    return best_from(Replay(GAMES[game], rows))
