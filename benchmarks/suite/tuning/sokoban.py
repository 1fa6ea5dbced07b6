"""Sokoban, in four small rooms that were generated for this suite."""

import gymnasium as gym
import numpy as np

from ..problem import Optimum
from ..tables import Table

ROOMS = (
    "########/#   @###/#   $$ #/#  . # #/##  .  #/########",
    "#######/##  . #/# #$  #/#@   ##/# $  ##/# #  .#/#######",
    "########/# . $@##/# # #  #/#  .   #/##$ ## #/#      #/########",
    "#######/##@  ##/#     #/####  #/#  $$.#/#  .  #/#######",
)
"""Rows are parted by /. # is a wall, @ the player, $ a box, and . a goal."""
WIDTH = 8
MOVES = (-WIDTH, WIDTH, -1, 1)
LIMIT = 60


def cells(room, symbol):
    rows = enumerate(room.split("/"))
    return frozenset(WIDTH * r + c for r, row in rows for c, found in enumerate(row) if found == symbol)


def push(walls, player, boxes, move):
    """Return the player and the boxes after a move."""
    ahead, beyond = player + move, player + 2 * move
    if ahead in walls or (ahead in boxes and (beyond in walls or beyond in boxes)):
        return player, boxes
    return ahead, boxes - {ahead} | {beyond} if ahead in boxes else boxes


class Sokoban(gym.Env):
    """Push every box onto a goal, for +10. Any other move costs 0.1, and a box cannot be pulled back."""

    action_space = gym.spaces.Discrete(4)
    observation_space = gym.spaces.Box(0, WIDTH**2, (4,), np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.room = int(self.np_random.integers(len(ROOMS)))
        self.walls, self.goals, self.boxes, (self.player,) = (cells(ROOMS[self.room], s) for s in "#.$@")
        self.moves = 0
        return np.array([self.room, self.player, *sorted(self.boxes)]), {}

    def step(self, action):
        self.player, self.boxes = push(self.walls, self.player, self.boxes, MOVES[action])
        self.moves += 1
        solved = self.boxes == self.goals
        observation = np.array([self.room, self.player, *sorted(self.boxes)])
        return observation, 10.0 if solved else -0.1, solved, self.moves >= LIMIT, {}


def solve(env):
    walls, goals, boxes, players = ([cells(room, symbol) for room in ROOMS] for symbol in "#.$@")

    def outcomes(state, move):
        room, *position = state
        player, boxes = push(walls[room], *position, move)
        return [(1, 10.0, None) if boxes == goals[room] else (1, -0.1, (room, player, boxes))]

    table = Table([(room, *players[room], boxes[room]) for room in range(len(ROOMS))], MOVES, outcomes, LIMIT)
    return Optimum(lambda env: table(env.moves, (env.room, env.player, env.boxes)))
