"""Backgammon without the cube, for a win or a loss."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, SettingError, State, bits, compiled
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.games.backgammon import drawing, moves, network, notation
from mctsplan_envs.games.backgammon.moves import CHECKERS, OFF, OPENING_ROLLS, PASS, ROLLS
from mctsplan_envs.games.common.notation import at_move, ends_the_game
from mctsplan_envs.games.common.values import by_player

_MOST_TURNS = 1_000
_PRIOR_SCALE, _LARGEST_PRIOR = 20.0, 10.0
"""A prior is the gain in the log-odds of winning times the scale, softly limited to the largest."""


@compiled(checked=False)
class Backgammon(Game):
    """Two players race fifteen checkers home and off. An action plays one die: 25·(die − 1) + point − 1."""

    stake = 1.0

    def __init__(self) -> None:
        self._rolls = np.array(ROLLS)
        self._chances = np.array([(1 if high == low else 2) / 36 for high, low in ROLLS])
        self._weights = network.load_weights()
        self.action_space = spaces.Discrete(PASS + 1)
        most = np.array([CHECKERS] * moves.starting_checkers().size + [6] * 4 + [1], np.int8)
        self.observation_space = spaces.Box(0, most, dtype=np.int8)

    def initial_state(self, rng: Random) -> State:
        """The first player is whoever won the opening roll, which is never a double."""
        state = State(checkers=moves.starting_checkers(), turns=0, high=0, low=0, left=0, options=0)
        moves.set_dice(state, *ROLLS[rng.outcome([1 / OPENING_ROLLS] * OPENING_ROLLS)])
        return state

    def player(self, state: State) -> int:
        return state.turns & 1

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if not state.options:
            out[0] = PASS
            return int(state.left > 0)
        count, rest = 0, state.options
        while rest:
            out[count] = moves.action_at(state, bits.lowest(rest))
            count, rest = count + 1, rest & rest - 1
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[tuple[float, float], bool]:
        moves.play_die(state, action)
        if state.options:
            return (0.0, 0.0), False
        mover = state.turns & 1
        state.turns += 1
        state.high = state.low = state.left = 0
        if state.checkers[mover, OFF] == CHECKERS:
            return ((-1.0, 1.0) if mover else (1.0, -1.0)), True
        if state.turns < _MOST_TURNS:
            roll = rng.outcome(self._chances)
            moves.set_dice(state, int(self._rolls[roll, 0]), int(self._rolls[roll, 1]))
        return (0.0, 0.0), state.turns == _MOST_TURNS

    def rollout_policy(self, state: State, rng: Random) -> int:
        if not state.options:
            return PASS
        return moves.action_at(state, any_of(state.options, rng))

    def rollout_allows(self, state: State, action: int) -> bool:
        if not state.options:
            return action == PASS and state.left > 0
        return state.options & moves.option_of(state, action) != 0

    def heuristic_action(self, state: State, rng: Random) -> int:
        """The first move of the network's best play. It needs no random choice, as the dice vary rollouts."""
        play = self._best_play(state, state.options)[1]
        return moves.action_at(state, play & (1 << network.PLACE_BITS) - 1) if play else PASS

    def prior(self, state: State, action: int) -> float:
        """The gain of the best play that starts with this action. Plays move the farthest checker first."""
        log_odds = self._best_play(state, state.options & moves.option_of(state, action))[0]
        gain = _PRIOR_SCALE * (log_odds - self._log_odds_before_rolling(state))
        return gain / (1 + abs(gain) / _LARGEST_PRIOR)

    def leaf_value(self, state: State) -> tuple[float, float]:
        """The network's value.

        A new roll is ignored, as its variance would hide differences between plays.
        """
        begun = self.is_mid_move(state)
        log_odds = self._best_play(state, state.options)[0] if begun else self._log_odds_before_rolling(state)
        value = math.tanh(log_odds / 2)
        return by_player(value, state.turns & 1)

    def _best_play(self, state: State, options: int) -> tuple[float, int]:
        """The log-odds that the mover wins by the best play that starts with an option, and that play."""
        score, play = network.best_play(
            self._weights, state.checkers, state.turns & 1, options, state.high, state.low, state.left
        )
        return score / network.SCALE**2, play

    def _log_odds_before_rolling(self, state: State) -> float:
        return -network.score_of(self._weights, state.checkers, 1 - (state.turns & 1)) / network.SCALE**2

    def observe(self, state: State) -> NDArray[np.int8]:
        """Each player's checkers on their points 0 (off) to 25 (bar), four dice or zeros, and who moves."""
        return np.array([*state.checkers.flat, *[*_dice(state), 0, 0, 0, 0][:4], state.turns & 1], np.int8)

    def describe(self, state: State) -> str:
        return drawing.describe(state.checkers, state.turns & 1, _dice(state))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state.checkers, state.turns & 1, _dice(state))

    def is_mid_move(self, state: State) -> bool:
        return state.high == state.low and 0 < state.left < 4

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return notation.name_play(state, actions)

    def with_chance(self, move: str, before: State | None, after: State) -> str:
        """A play with the next player's roll."""
        return f"{move} {after.high}{after.low}:".lstrip() if after.left else move

    def split_moves(self, text: str) -> list[str]:
        """Each play with its roll before it."""
        return notation.split_turns(text)

    def legal_moves(self, state: State) -> dict[str, tuple[int, ...]]:
        plays = notation.list_plays(state) if state.left else []
        return {notation.name_play(state, play): play for play in plays}

    def parse_move(self, state: State, text: str) -> tuple[int, ...]:
        play = notation.read_play(state, text) if state.left else None
        if play is None:
            raise self.illegal_move(state, text)
        return play

    def position(self, text: str = "") -> State:
        """The state after a record such as "31: 8/5 6/5 64:", whose last roll is still to be played."""
        state, turns = self.initial_state(Random(0)), self.split_moves(text)
        for number, turn in enumerate(turns, 1):
            with at_move(number):
                is_over = self._replay(state, turn, is_last=number == len(turns))
            if is_over:
                raise ends_the_game(number, turn)
        return state

    def _replay(self, state: State, turn: str, is_last: bool) -> bool:
        """Return whether the turn ends the game."""
        high, low, play = notation.read_turn(turn)
        if high == low and not state.turns:
            raise SettingError(f"{high}{low} cannot be the opening roll. Give two different dice.")
        moves.set_dice(state, high, low)
        if is_last and not play:
            return False
        if any(self.step(state, action, Random(0))[1] for action in self.parse_move(state, play)):
            return True
        if is_last:
            raise SettingError(f"No roll follows {turn!r}. End with the roll to be played, such as '64:'.")
        return False


def _dice(state: State) -> list[int]:
    return [state.high] * state.left if state.high == state.low else [state.high, state.low]
