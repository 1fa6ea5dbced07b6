"""What both kinds of poker do alike: starting, reading and showing a hand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import Game, Random, SettingError, State
from mctsplan_envs.games.common.notation import at_move, ends_the_game, move_by_word
from mctsplan_envs.games.poker import drawing
from mctsplan_envs.games.poker.table import GOING, NO_CARD, RANKS


class Poker(Game):
    """The base of both poker games. A subclass gives `_hand_of`, `resample` and the betting rules."""

    def initial_state(self: Any, rng: Random) -> State:
        state = self._hand_of(rng.integers(3))
        self.resample(state, rng)
        return state

    def player(self, state: State) -> int:
        return state.mover

    def describe(self, state: State) -> str:
        """What the player to move can see."""
        return drawing.describe(state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state)

    def parse_move(self, state: State, text: str) -> tuple[int, ...]:
        """A move's name, or its first letter."""
        return move_by_word(self, state, text)

    def position(self: Any, text: str = "") -> State:
        """The state after a record such as "K bet call Q check", which starts with the mover's card.

        The other player's card is any that is possible.
        """
        words, rng = self.split_moves(text), Random(0)
        if not words:
            return self.initial_state(rng)
        state = self._hand_of(_card(words.pop(0), "Start with the card of the player to move"))
        while words:
            move, number, board = words.pop(0), state.count + 1, getattr(state, "board", None)
            with at_move(number):
                (action,) = self.parse_move(state, move)
            self.step(state, action, *([] if board is None else [rng]))
            if state.ending != GOING:
                raise ends_the_game(number, move)
            if board == NO_CARD and state.board != NO_CARD:
                state.board = _card(words.pop(0) if words else "", f"Give the board after move {number}")
        self.resample(state, rng)
        return state


def _card(word: str, remedy: str) -> int:
    if word.upper() not in list(RANKS):
        raise SettingError(f"{word!r} is not a card. {remedy}: J, Q or K.")
    return RANKS.index(word.upper())
