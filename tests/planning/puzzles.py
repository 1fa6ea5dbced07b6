"""Puzzles as users write them, with a step count in the state, and their answers by exhaustive search."""

import itertools
from functools import cache

import gymnasium as gym
import numpy as np
from gymnasium import spaces

MOVES = (-1, 0), (1, 0), (0, -1), (0, 1)


class Puzzle(gym.Env):
    """`move(place, action, time)` gives the next place, the reward, and whether the episode is over."""

    action_space, observation_space = spaces.Discrete(4), spaces.Box(-99, 99, (2,), np.int64)
    horizon = 40

    def reset(self, *, seed=None, options=None):
        self.place, self.t, self.total, self.log = self.start, 0, 0.0, []
        return self.observe(), {}

    def observe(self):
        return np.array(self.place[:2])

    def step(self, action):
        self.place, reward, done = self.move(self.place, int(action), self.t)
        self.t, self.total = self.t + 1, self.total + reward
        self.log.append(int(action))
        return self.observe(), reward, done, self.t >= self.horizon, {}

    def best_return(self):
        @cache
        def value(place, time):
            moves = (self.move(place, action, time) for action in range(self.action_space.n))
            is_last = time + 1 == self.horizon
            return max(gain + (0 if done or is_last else value(to, time + 1)) for to, gain, done in moves)

        return value(self.start, 0)


class Maze(Puzzle):
    rows = ("#########", "#S..#...#", "#.#.#.#.#", "#.#...#.#", "#.#####.#", "#...D..G#", "#########")
    start = 1, 1

    def move(self, place, action, time):
        row, column = place[0] + MOVES[action][0], place[1] + MOVES[action][1]
        if self.is_blocked(self.rows[row][column], time):
            return place, -0.1, False
        is_goal = self.rows[row][column] == "G"
        return (row, column), self.prize(time) if is_goal else -0.1, is_goal

    def is_blocked(self, cell, time):
        return cell in "#D"

    def prize(self, time):
        return 10.0


class LateDoor(Maze):
    """The only way to the goal opens at step 20."""

    rows = tuple(row.replace("#.#...#.#", "#.#.#.#.#") for row in Maze.rows)

    def is_blocked(self, cell, time):
        return cell == "#" or (cell == "D" and time < 20)


class ClosingDoor(Maze):
    """The short way is open at one moment only."""

    def is_blocked(self, cell, time):
        return cell == "#" or (cell == "D" and time != 7)


class FadingPrize(Maze):
    def prize(self, time):
        return 10.0 * 0.9**time


class Guards(Puzzle):
    """Each inner column of an open room has a guard, who walks it at a pace of its own."""

    start, horizon = (2, 0), 30

    def move(self, place, action, time):
        row, column = (
            min(max(at + by, 0), top) for at, by, top in zip(place, MOVES[action], (3, 7), strict=True)
        )
        if 0 < column < 7 and (time * (column % 3 + 1) + column) % 4 in (row, row - 1):
            return (row, column), -5.0, True
        return (row, column), 10.0 if column == 7 else -0.1, column == 7


class UnseenKey(Maze):
    """The door needs the key in the far corner, and observations do not show who has it."""

    rows = ("#########", "#S.....K#", "#.#######", "#...D..G#", "#########")
    start = 1, 1, False

    def move(self, place, action, time):
        row, column = place[0] + MOVES[action][0], place[1] + MOVES[action][1]
        cell = self.rows[row][column]
        if cell == "#" or (cell == "D" and not place[2]):
            return place, 0.0, False
        return (row, column, place[2] or cell == "K"), float(cell == "G"), cell == "G"


class Hanoi(Puzzle):
    """An illegal move costs more than a legal one."""

    action_space, start, horizon = spaces.Discrete(6), (0, 0, 0, 0), 25

    def move(self, place, action, time):
        source, target = list(itertools.permutations(range(3), 2))[action]
        disk = next((disk for disk, peg in enumerate(place) if peg in (source, target)), None)
        if disk is None or place[disk] != source:
            return place, -1.0, False
        place = (*place[:disk], target, *place[disk + 1 :])
        return place, 10.0 if set(place) == {2} else -0.1, set(place) == {2}


class Slides(Puzzle):
    """At the start, two actions slide into a pit for good, and one of them pays. The goal is far."""

    start, horizon = (0, 0), 60

    def move(self, place, action, time):
        pit, along = place
        if along == 0 and not pit and action > 1:
            return (action, 0), float(action == 3), False
        along = max(along + (action == 0) - (action == 1), 0)
        return (pit, min(along, 2) if pit else along), 10.0 * (along == 30), along == 30


class LateHatch(Puzzle):
    """Three actions lead into endless caves, and one back. The first cave has a hatch, open for three steps.

    Below it, four right moves in a row reach the goal.
    """

    action_space, start = spaces.Discrete(5), (0, 0)

    def move(self, place, action, time):
        cave, below = place
        if below:
            below = below + 1 if action == below else 1
            return (0, below), float(below == 5), below == 5
        if action == 3:
            return (0, 1) if cave == 0 and 25 <= time <= 27 else place, 0.0, False
        return ((cave // 3 if action == 4 else 3 * cave + action + 1), 0), 0.0, False
