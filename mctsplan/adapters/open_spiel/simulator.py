"""Planning in OpenSpiel's own games. A step is a player's action and the chance nodes that follow it."""

import random
from time import perf_counter
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of
from mctsplan.model.interface import ASK, HALTED, TERMINATED
from mctsplan.model.python_adapter import PythonAdapter
from mctsplan.model.simulator import UNKNOWN, Simulator
from mctsplan.native.random import Random

_WITHOUT_HISTORY = frozenset(
    {"breakthrough", "clobber", "connect_four", "gomoku", "hex", "mnk", "nim", "othello", "tic_tac_toe"}
)
"""Games whose printed board, player and move number fix the future. Others' keys include the history."""

_TERMINAL = -4
_CHANCE = -1


def play_chance(state: Any, rng: Random) -> int:
    """Play on to a decision or the end, and return OpenSpiel's number for who moves there."""
    while (mover := state.current_player()) == _CHANCE:
        actions, probabilities = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(actions[rng.outcome(probabilities)])
    return int(mover)


class SpielSimulator(Simulator):
    """Plays in clones of the state that `read()` gives. Policies and leaf values observe the clone."""

    method = "OpenSpiel's clones"
    masked = True

    def __init__(self, read: Any, rng: Random) -> None:
        self._read, self._rng = read, rng
        game = read().get_game()
        kind = game.get_type()
        self.name, self.players = kind.short_name, game.num_players()
        self.actions = actions_of(Discrete(game.num_distinct_actions()))
        self.deterministic = kind.chance_mode.name == "DETERMINISTIC"
        self._pays_early = kind.reward_model.name == "REWARDS"
        self._forgets = kind.short_name in _WITHOUT_HISTORY
        self.repeats = None if self._forgets else False
        self._nothing = 0.0 if self.players == 1 else np.zeros(self.players)
        self._earned: Any = self._nothing
        self._most = max(game.max_utility(), -game.min_utility())
        if self.players == 2 and kind.utility.name == "ZERO_SUM" and 0 < self._most < np.inf:
            # With rewards on the way, a player can rise from the lowest total to the highest.
            self.stake = self._most * (2 if self._pays_early else 1)
        self.sync()
        self.snapshot_bytes = 4_000 + 8 * len(str(self._root))

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        self._root = self._read().clone()
        self.rewind()

    def rewind(self) -> None:
        self.load(self._root)

    def step(self, action: int) -> tuple[Any, bool, bool]:
        self.observation.apply_action(action)
        ended = play_chance(self.observation, self._rng) == _TERMINAL
        return self.collect(ended), ended, False

    def play_at_random(self, most: int, seed: int, deadline: float | None) -> tuple[list[int], bool]:
        """Play uniform actions; return them, and whether the game has ended. Call `collect` next."""
        state, draw, played, ended = self.observation, random.Random(seed).random, [], False
        for _ in range(most):
            legal = state.legal_actions()
            played.append(action := legal[int(draw() * len(legal))])
            state.apply_action(action)
            ended = play_chance(state, self._rng) == _TERMINAL
            if ended or (deadline and perf_counter() > deadline):
                break
        return played, ended

    def collect(self, ended: bool) -> Any:
        """The rewards since the last call. Totals are read, since `rewards()` is lost at a chance node."""
        if not (ended or self._pays_early):
            return self._nothing
        before, self._earned = self._earned, self._totals()
        return self._earned - before

    def _totals(self) -> Any:
        totals = self.observation.returns()
        if self.stake and self.deterministic and abs(totals[0]) > self._most * (1 + 1e-9):
            raise ProblemError(
                f"{self.name} has reached the returns {totals}, beyond the utilities that it declares, so a "
                "proof could be false. Widen its min_utility and max_utility."
            )
        return totals[0] if self.players == 1 else np.array(totals)

    def evaluator_input(self) -> Any:
        state, game = self.observation, self.observation.get_game()
        if not game.get_type().provides_observation_tensor:
            return state
        return np.reshape(np.array(state.observation_tensor(), np.float32), game.observation_tensor_shape())

    def legal(self) -> NDArray[np.intp]:
        return np.array(self.observation.legal_actions(), np.intp)

    def player(self) -> int:
        return self.observation.current_player()

    def key(self) -> int:
        state = self.observation
        # The board tells apart games that were set up from different positions.
        past = state.move_number() if self._forgets else state.history()
        return hash_outline([str(state), state.current_player(), past])

    def random_state(self) -> Any:
        return self._rng._state

    def set_random_state(self, rng: Any) -> None:
        self._rng._state = rng

    def save(self) -> Any:
        return self.observation.clone()

    def load(self, snapshot: Any) -> None:
        self.stand_in(snapshot.clone())

    def stand_in(self, state: Any) -> None:
        self.observation = state
        self._earned = self._totals() if self._pays_early else self._nothing


class SpielAdapter(PythonAdapter):
    """Plays random rollouts in a loop of its own: the general one costs more than OpenSpiel's moves do."""

    simulator: SpielSimulator

    def _roll_out(self) -> None:
        interface = self.interface
        script = self.arrays["script"][interface.start : interface.stop]
        if self._hooks.rollout_policy or interface.discount != 1 or (script != ASK).any():
            super()._roll_out()
            return
        played, ended = self.simulator.play_at_random(
            len(script), interface.rng.integers(2**53), self._deadline
        )
        script[: len(played)] = played
        self.arrays["returns"] += interface.weight * self._numbers(self.simulator.collect(ended))
        interface.stop = interface.start + len(played)
        if ended or len(played) < len(script):
            interface.status = TERMINATED if ended else HALTED
