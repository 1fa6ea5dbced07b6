"""Go with area scoring. Suicide and retaking a ko at once are illegal; a move limit ends longer cycles."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, SettingError, State, bits, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.go import drawing
from mctsplan_envs.games.go.board import Board
from mctsplan_envs.games.go.chains import is_legal, is_sensible, place_stone
from mctsplan_envs.games.go.grid import (
    AROUND,
    BLACK,
    EMPTY,
    INDEX,
    NOWHERE,
    WHITE,
    as_index,
    empty_board,
)
from mctsplan_envs.games.go.heuristics import heuristic_point, point_prior
from mctsplan_envs.games.go.liberties import liberty
from mctsplan_envs.games.go.scoring import count_territory

_MOST_KOMI = 1_000
_TRACKED = 62
"""How many entries of the list of empty points the bit mask of `rollout_policy` can track."""


@compiled(checked=False)
class Go(Board, Game):
    """An action is a point, row by row from A1 at the bottom left; the last action passes.

    Two passes in a row end the game, as does `max_moves`, which is three times the points by default.
    """

    stake = 1.0
    commutes = True

    def __init__(self, *, size: int = 9, komi: float = 7.5, max_moves: int | None = None) -> None:
        super().__init__(size)
        if isinstance(komi, bool) or not isinstance(komi, Real) or not -_MOST_KOMI <= komi <= _MOST_KOMI:
            raise SettingError(
                f"komi={komi!r} is not valid. Give a number from -{_MOST_KOMI} to {_MOST_KOMI}, such as 7.5."
            )
        self.komi: float = float(komi)
        self._pass: int = self.size**2
        limit = 3 * self._pass if max_moves is None else max_moves
        self.max_moves: int = whole_number("max_moves", limit, 1, 30_000)
        self.action_space = spaces.Discrete(self._pass + 1)
        highest = np.multiply.outer([3, 2, self.max_moves], np.ones((self.size, self.size))).astype(np.int16)
        self.observation_space = spaces.Box(0, highest, dtype=np.int16)

    def initial_state(self, rng: Random) -> State:
        """The first `vacancies` of `vacant` are the empty points; `places` says where each is.

        `surplus` is Black's stones less White's. `lead` adds territory and komi, after a pass and at the end.
        """
        board, patterns = empty_board(self.size)
        points = np.arange(len(board))
        singles = np.where(board == EMPTY, list(map(liberty, range(len(board)))), 0)
        return State(
            board=board.copy(),
            patterns=patterns.copy(),
            heads=points.astype(np.uint16),
            links=points.astype(np.uint16),
            sizes=np.zeros(len(board), np.uint16),
            liberties=sum(np.roll(singles, offset) for offset in AROUND[:4]),
            reach=np.zeros(len(board), np.int8),
            vacant=self._points.copy(),
            places=self._actions.copy(),
            vacancies=self._pass,
            ko=NOWHERE,
            last=NOWHERE,
            passes=0,
            moves=0,
            surplus=0,
            lead=0.0,
            hash=0,
        )

    def player(self, state: State) -> int:
        return state.moves & 1

    def key(self, state: State) -> int:
        return state.hash ^ state.ko ^ state.passes << 9 ^ state.moves << 11

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if self._is_over(state):
            return 0
        count = 0
        for place in range(state.vacancies):
            point = int(state.vacant[place])
            out[count] = self._actions[point]
            count += is_legal(state, point, state.moves & 1)
        out[count] = self._pass
        return count + 1

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        if action == self._pass:
            state.passes, state.ko, state.last = state.passes + 1, NOWHERE, NOWHERE
        else:
            state.passes, state.last = 0, int(self._points[action])
            place_stone(self, state, state.last, state.moves & 1)
        state.moves += 1
        if state.passes == 1 or (state.moves == self.max_moves and not state.passes):
            state.lead = state.surplus + count_territory(state) - self.komi
        if not self._is_over(state):
            return (0.0, 0.0), False
        return ((1.0, -1.0) if state.lead > 0 else (-1.0, 1.0) if state.lead < 0 else (0.0, 0.0)), True

    def _is_over(self, state: State) -> bool:
        return state.passes == 2 or state.moves == self.max_moves

    def rollout_policy(self, state: State, rng: Random) -> int:
        """A uniformly random legal move that fills no eye of the player's, by rejection sampling.

        A bit mask keeps the first `_TRACKED` empty points from being drawn twice. Later ones may be drawn
        again.
        """
        player, left = state.moves & 1, min(state.vacancies, _TRACKED)
        untried, further = (1 << left) - 1, state.vacancies - left
        random_bits = rng.integers(1 << 53)
        while left:
            # The number is drawn one iteration early, so that it is ready after a mispredicted branch.
            place, random_bits = random_bits * (left + further) >> 53, rng.integers(1 << 53)
            if place < left:
                place = bits.nth(untried, place)
                untried, left = untried ^ 1 << place, left - 1
            else:
                place += _TRACKED - left
            point = int(state.vacant[place & INDEX])
            if is_sensible(state, point, player):
                return int(self._actions[point])
        return self._draw_further(state, rng) if further else self._pass

    def _draw_further(self, state: State, rng: Random) -> int:
        chosen, found = self._pass, 0
        for place in range(_TRACKED, state.vacancies):
            point = int(state.vacant[place])
            if is_sensible(state, point, state.moves & 1):
                found += 1
                chosen = int(self._actions[point]) if rng.integers(found) == 0 else chosen
        return chosen

    def rollout_allows(self, state: State, action: int) -> bool:
        """A pass is left to `rollout_policy`, since it is right only once every point is ruled out."""
        if action == self._pass:
            return False
        point = as_index(self._points[action])
        return int(state.board[point]) == EMPTY and is_sensible(state, point, state.moves & 1)

    def heuristic_action(self, state: State, rng: Random) -> int:
        point = heuristic_point(self, state, state.moves & 1, rng)
        return -1 if point == NOWHERE else int(self._actions[point])

    def prior(self, state: State, action: int) -> float:
        """A pass that wins at once is best. Any other is worse than all but filling an eye."""
        player = state.moves & 1
        if action == self._pass:
            return 8.0 if state.passes and state.lead * (1 - 2 * player) > 0 else -5.0
        return point_prior(self, state, as_index(self._points[action]), player)

    def owner(self, state: State, action: int) -> int:
        if action == self._pass:
            return -1
        point = self._points[action]
        colours = int(state.board[point] or state.reach[point])
        return colours - BLACK if BLACK <= colours <= WHITE else -1

    def observe(self, state: State) -> NDArray[np.int16]:
        """Three planes: the board, the passes just made, and the moves so far.

        The board's top row is first: 0 is empty, 1 black, 2 white, and 3 a ko that cannot be retaken yet.
        """
        planes = np.empty((3, self.size, self.size), np.int16)
        planes[0], planes[1], planes[2] = self._board(state), state.passes, state.moves
        return planes

    def _board(self, state: State) -> NDArray[np.int8]:
        contents = np.where(self._points == state.ko, 3, state.board[self._points])
        return contents.reshape(self.size, self.size)[::-1]

    def describe(self, state: State) -> str:
        return drawing.describe(self._board(state), self.komi, state.passes, state.lead, self._is_over(state))

    def draw(self, state: State) -> NDArray[np.uint8]:
        last = self.size - 1 - self._ranks[state.last], self._files[state.last]
        return drawing.draw(self._board(state), None if state.last == NOWHERE else last)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        rank, file = divmod(actions[0], self.size)
        return "pass" if rank == self.size else f"{drawing.FILES[file]}{rank + 1}"
