"""The rules of SameGame, Clickomania and Bubble Breaker, which differ only in their scoring."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Effort, ProblemError, Random, State, bits, compiled
from mctsplan_envs.common.remarks import Readable
from mctsplan_envs.common.wording import counted
from mctsplan_envs.tiles import bitboard, checker, drawing, improvement, scoring
from mctsplan_envs.tiles.beam import Position
from mctsplan_envs.tiles.bitboard import GROUP, Board
from mctsplan_envs.tiles.instance import checked_rows, colours_of
from mctsplan_envs.tiles.moves import Moves

_PASS = 0
"""The one action on a board that starts without a group: a model must offer some action."""
_TABU_PRIOR = -6.0


@compiled(checked=False)
class Tiles(Readable):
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
        self._saves = self._scoring.points(4) > 2 * self._scoring.points(2)  # whether large groups pay

    def initial_state(self, rng: Random | None) -> State:
        """`counts` holds the tiles of each colour, `width` the columns in use and `tabu` a colour, or 0."""
        counts = np.bincount(self._grid.ravel()).astype(np.int64)
        return State(board=self._start.copy(), counts=counts, width=self.columns, tabu=self._tabu(counts))

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if self._stuck:
            out[0] = _PASS
            return 1
        board, count = state.board, 0
        for x in range(1, state.width + 1):
            corners = bitboard.corners(board, x)
            while corners & ~board[x, GROUP]:
                y = bits.lowest(corners & ~board[x, GROUP])
                bitboard.mark_group(board, x, y)
                out[count] = self._action(bitboard.cell_at(x, y))
                count += 1
        bitboard.unmark(board, 1, state.width)
        return count

    def step(self, state: State, action: int) -> tuple[float, bool]:
        if self._stuck:
            return float(self._end_points(state.counts)), True
        tabu_tiles = state.counts[state.tabu]
        size, state.width = bitboard.remove(state.board, state.counts, state.width, self._cell(action))
        if state.counts[state.tabu] < tabu_tiles:
            state.tabu = self._tabu(state.counts)
        if bitboard.has_move(state.board, state.width):
            return float(self._points[size]), False
        return float(self._points[size] + self._end_points(state.counts)), True

    def _action(self, cell: int) -> int:
        x, y = bitboard.coordinates(cell)
        return (self.rows - 1 - y) * self.columns + x - 1

    def _cell(self, action: int) -> int:
        row, column = divmod(int(action), self.columns)
        return bitboard.cell_at(column + 1, self.rows - 1 - row)

    def _score_table(self) -> scoring.ScoreTable:
        return scoring.ScoreTable(self._points, self._penalties, self._bonus)

    def _end_points(self, counts: NDArray[np.int64]) -> int:
        return scoring.end_points(self._score_table(), counts)

    def _tabu(self, counts: NDArray[np.int64]) -> int:
        """The commonest colour if the scoring rewards large groups, and otherwise 0."""
        commonest = 0
        for colour in range(len(counts)):
            if counts[colour] > counts[commonest]:
                commonest = colour
        return commonest if self._saves else 0

    def key(self, state: State) -> int:
        return bitboard.key(state.board, state.width)

    def rollout_policy(self, state: State, rng: Random) -> int:
        """TabuColorRandom (Schadd et al. 2008): a random group, but of the tabu colour only if it must be.

        No groups are listed. It takes the first corner after a random cell, column by column.
        """
        if self._stuck:
            return _PASS
        board, width = state.board, state.width
        x, y = bitboard.coordinates(rng.integers(width << 6))
        for visit in range(2 * width):
            x = x + 1 if x < width else 1
            choices = bitboard.corners(board, x)
            if visit < width:
                choices &= ~bitboard.tiles_of(board, x, state.tabu)
            if choices:
                break
        higher = choices & -1 << (y * self.rows >> 6)
        return self._action(bitboard.first_cell(board, x, bits.lowest(higher or choices)))

    def prior(self, state: State, action: int) -> float:
        x, y = bitboard.coordinates(self._cell(action))
        return _TABU_PRIOR if bitboard.colour_at(state.board, x, y) == state.tabu else 0.0

    def action_code(self, state: State, action: int) -> int:
        """Code an action by its cell and its column's tiles, so that moves elsewhere keep the code."""
        x, y = bitboard.coordinates(self._cell(action))
        return bitboard.column_key(state.board, x) ^ y

    def improve(
        self, state: State, actions: NDArray[np.int64], rng: Random, effort: Effort
    ) -> NDArray[np.int64]:
        if self._stuck:
            return actions
        for depth in range(len(actions)):
            actions[depth] = self._cell(actions[depth])
        start = Position(state.board, state.counts, state.width)
        better = improvement.improved(start, actions, self._score_table(), self._saves, rng, effort)
        for depth in range(len(better)):
            better[depth] = self._action(better[depth])
        return better

    def bound(self, state: State) -> float:
        """An upper bound: each colour goes as one group. A colour's single tile rules out the bonus."""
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
        return Moves(score, tuple(moves), self._scoring.game, self._given, tuple(removals))._with_remarks_of(
            self
        )

    def _removes_group(self, board: Board, action: int) -> bool:
        if self._stuck or not 0 <= action < self.rows * self.columns:
            return action == _PASS
        x, y = bitboard.coordinates(self._cell(action))
        return bool(bitboard.linked(board, x) >> y & 1)

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, and the colours count from 1 in sorted order."""
        return bitboard.to_grid(state.board, self.rows)

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state), self._colours)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state), self._colours)


@compiled(checked=False)
class SameGame(Tiles):
    """A group of n earns (n − 2)². Clearing the board earns 1,000; n tiles left of a colour cost (n − 2)²."""

    _scoring = scoring.SAME_GAME


@compiled(checked=False)
class Clickomania(Tiles):
    """Each tile removed earns 1."""

    _scoring = scoring.CLICKOMANIA


@compiled(checked=False)
class BubbleBreaker(Tiles):
    """A group of n earns n(n − 1)."""

    _scoring = scoring.BUBBLE_BREAKER
