"""Kuhn poker: three cards, and one bet."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, compiled
from mctsplan_envs.games.poker.game import Poker
from mctsplan_envs.games.poker.table import FOLDED, GOING, SHOWN, move_at, new_hand, pay, record_action

PASS, BET = range(2)
_NAMES = ("check", "bet"), ("fold", "call")


@compiled(checked=False)
class KuhnPoker(Poker):
    """Each antes a chip and gets one of three cards. Action 0 checks or folds, and 1 bets or calls a chip."""

    partially_observed = True
    stake = 2.0

    def __init__(self) -> None:
        self.action_space = spaces.Discrete(2)
        self.observation_space = spaces.MultiDiscrete([2, 3, 3, 3, 3])

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        out[0], out[1] = PASS, BET
        return 2 if state.ending == GOING else 0

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        record_action(state, action)
        other = 1 - state.mover
        state.bets[state.mover] += action
        if state.bets[state.mover] < state.bets[other]:
            return pay(state, other, FOLDED)
        if state.bets[0] == state.bets[1] and state.count > 1:
            return pay(state, int(state.cards[1] > state.cards[0]), SHOWN)
        state.mover = other
        return (0.0, 0.0), False

    def observe(self, state: State, player: int) -> tuple[int, ...]:
        """The player's seat and card, and each move's action plus 1."""
        return player, int(state.cards[player]), move_at(state, 0), move_at(state, 1), move_at(state, 2)

    def resample(self, state: State, rng: Random) -> None:
        state.cards[1 - state.mover] = (state.cards[state.mover] + 1 + rng.integers(2)) % 3

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return _NAMES[int(state.bets[0] != state.bets[1])][actions[0]]

    def _hand_of(self, card: int) -> State:
        return new_hand(card, card)
