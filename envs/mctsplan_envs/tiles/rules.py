"""The rules of SameGame, Clickomania and Bubble Breaker, which differ only in their scoring."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import ProblemError, State, compiled
from mctsplan_envs.tiles import bitboard, checker, drawing, scoring
from mctsplan_envs.tiles.bitboard import GROUP, Board
from mctsplan_envs.tiles.instance import checked_rows, colours_of
from mctsplan_envs.tiles.moves import Moves, counted

if TYPE_CHECKING:
    from mctsplan import Random

_CONCEDE = 0
"""The one action on a board that starts without a group: a model must offer some action."""


@compiled
class Tiles:
    """An action is row × columns + column, for the lowest cell in a group's leftmost column."""

    minimises = False
    _scoring: scoring.Scoring

    def __init__(self, board: Iterable[Iterable[Any]]) -> None:
        """`board` holds the rows, top first, as strings of letters or lists of whole numbers."""
        self._given = checked_rows(board)
        self._colours = colours_of(self._given)
        self.rows, self.columns = len(self._given), len(self._given[0])
        cells, colours = self.rows * self.columns, len(self._colours)
        self.summary = f"{self._scoring.game}, {self.rows} × {self.columns}, {counted(colours, 'colour')}"
        self.action_space = spaces.Discrete(cells)
        self.observation_space = spaces.Box(0, colours, (self.rows, self.columns), np.int8)

        self._grid = np.array([[self._colours.index(t) + 1 for t in row] for row in self._given], np.int8)
        self._start = bitboard.from_grid(self._grid)
        self._stuck = not bitboard.has_move(self._start, self.columns)
        self._points = np.array([0, 0, *map(self._scoring.points, range(2, cells + 1))])
        self._penalties = np.array([0, *map(self._scoring.penalty, range(1, cells + 1))])
        self._bonus = self._scoring.bonus

    def initial_state(self, rng: Random | None) -> State:
        """`counts` holds the tiles of each colour, `width` the columns in use, `tabu` the commonest colour."""
        counts = np.bincount(self._grid.ravel()).astype(np.int64)
        return State(board=self._start.copy(), counts=counts, width=self.columns, tabu=_commonest(counts))

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if self._stuck:
            out[0] = _CONCEDE
            return 1
        board, count = state.board, 0
        for x in range(1, state.width + 1):
            while unseen := bitboard.corners(board, x) & ~board[x, GROUP]:
                y = bitboard.lowest_bit(unseen)
                bitboard.mark_group(board, x, y)
                out[count] = self._action(x, y)
                count += 1
        bitboard.unmark(board, 1, state.width)
        return count

    def step(self, state: State, action: int) -> tuple[float, bool]:
        if self._stuck:
            return float(self._end_points(state.counts)), True
        board, (x, y) = state.board, self._cell(action)
        colour = bitboard.colour_at(board, x, y)
        first, last = bitboard.mark_group(board, x, y)
        size, state.width = bitboard.remove_marked(board, first, last, state.width)
        state.counts[colour] -= size
        if colour == state.tabu:
            state.tabu = _commonest(state.counts)
        if bitboard.has_move(board, state.width):
            return float(self._points[size]), False
        return float(self._points[size] + self._end_points(state.counts)), True

    def _action(self, x: int, y: int) -> int:
        return (self.rows - 1 - y) * self.columns + x - 1

    def _cell(self, action: int) -> tuple[int, int]:
        row, column = divmod(int(action), self.columns)
        return column + 1, self.rows - 1 - row

    def _end_points(self, counts: NDArray[np.int64]) -> int:
        left = penalty = 0
        for colour in range(1, len(counts)):
            left += counts[colour]
            penalty += self._penalties[counts[colour]]
        return -penalty if left else self._bonus

    def key(self, state: State) -> int:
        key = 0
        for x in range(1, state.width + 1):
            key ^= bitboard.column_key(state.board, x)
        return key

    def bound(self, state: State) -> float:
        """At best each colour goes in one group. A colour's last tile can never go."""
        if self._stuck:
            return float(self._end_points(state.counts))
        points, bonus = 0, self._bonus
        for count in state.counts:
            points += self._points[count]
            if count == 1:
                bonus = 0
        return float(points + bonus)

    def solution(self, actions: Iterable[int]) -> Moves:
        """The game that these actions play from the start, once the checker has verified it."""
        state, score, done, moves = self.initial_state(None), 0, False, []
        for action in map(int, actions):
            if done or not self._removes_group(state.board, action):
                raise ProblemError(f"Action {action} removes no group. Give the actions of one whole game.")
            reward, done = self.step(state, action)
            score += int(reward)
            moves.append(divmod(action, self.columns))
        if self._stuck:
            score, moves = int(self._end_points(state.counts)), []
        removals = checker.verify(self._scoring.game, self._given, moves, score)
        return Moves(score, tuple(moves), self._scoring.game, self._given, tuple(removals))

    def _removes_group(self, board: Board, action: int) -> bool:
        if self._stuck or not 0 <= action < self.rows * self.columns:
            return action == _CONCEDE
        x, y = self._cell(action)
        return bool(bitboard.linked(board, x) >> y & 1)

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, and the colours count from 1 in sorted order."""
        return bitboard.to_grid(state.board, self.rows)

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state), self._colours)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state), self._colours)


def _commonest(counts: NDArray[np.int64]) -> int:
    commonest = 1
    for colour in range(2, len(counts)):
        if counts[colour] > counts[commonest]:
            commonest = colour
    return commonest


class SameGame(Tiles):
    """A group of n earns (n − 2)². Clearing the board earns 1,000; n tiles left of a colour cost (n − 2)²."""

    _scoring = scoring.SAME_GAME


class Clickomania(Tiles):
    """Each tile removed earns 1."""

    _scoring = scoring.CLICKOMANIA


class BubbleBreaker(Tiles):
    """A group of n earns n(n − 1)."""

    _scoring = scoring.BUBBLE_BREAKER
