"""The twin of Blackjack. The deck is infinite, so the dealer's hole card can be drawn when it is shown."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium.envs.toy_text import blackjack

from mctsplan.adapters.gymnasium.compiled.twin import Twin
from mctsplan.model.definition import State, compiled
from mctsplan.native.random import Random


def points(total: int, ace: bool) -> int:
    """A hand's worth, from its total with aces counted as 1."""
    return total + 10 if ace and total <= 11 else total


@compiled(checked=False)
class Blackjack(Twin):
    deterministic = False
    repeats = True
    sab: float
    natural: float

    def copy_parameters(self, env: Any) -> Any:
        self.deck = np.array(blackjack.deck, np.int64)
        self.chances = np.bincount(self.deck) / len(self.deck)
        return super().copy_parameters(env), self.deck.tolist()

    def state_of(self, env: Any) -> State:
        hand = env.player
        return State(
            total=int(sum(hand)), ace=1 in hand, blackjack=sorted(hand) == [1, 10], shown=int(env.dealer[0])
        )

    def observe(self, state: State) -> tuple[int, int, int]:
        worth = points(state.total, state.ace)
        return worth, state.shown, int(worth > state.total)

    def randomise(self, env: Any, rng: Random) -> None:
        env.player = [1 if rng.random() < 0.3 else self.deal(rng), self.deal(rng)]
        env.dealer = [self.deal(rng), 0]

    def share_chance(self, env: Any, state: State, action: Any, rng: Random) -> None:
        env.dealer[1] = 0 if action else self.deal(rng)
        env._np_random = SimpleNamespace(
            choice=lambda _: rng.outcome(self.chances) if action else self.deal(rng)
        )

    def deal(self, rng: Random) -> int:
        return int(self.deck[rng.integers(len(self.deck))])

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        if action:
            card = rng.outcome(self.chances)
            state.total, state.ace, state.blackjack = state.total + card, state.ace or card == 1, False
            return -1.0 * (state.total > 21), state.total > 21

        hole = self.deal(rng)
        total, ace = state.shown + hole, state.shown == 1 or hole == 1
        if self.sab and state.blackjack and not (ace and total == 11):
            return 1.0, True
        while points(total, ace) < 17:
            card = self.deal(rng)
            total, ace = total + card, ace or card == 1
        lead = points(state.total, state.ace) - (0 if total > 21 else points(total, ace))
        if lead > 0 and self.natural and state.blackjack and not self.sab:
            return 1.5, True
        return float(np.sign(lead)), True
