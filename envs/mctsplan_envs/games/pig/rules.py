"""Pig, the game of one die."""

import re
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, SettingError, State, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.common.notation import at_move, ends_the_game, move_by_word
from mctsplan_envs.games.pig import drawing, heuristics

ROLL, HOLD = range(2)
_NAMES = "roll", "hold"
_FACES = (1 / 6,) * 6
_MOST_ROUNDS = 1_000
_MOST_PLAYERS, _HIGHEST_GOAL = 100, 1_000


@compiled(checked=False)
class Pig(Game):
    """Players roll a die (action 0) for points, which a 1 wipes out unless they hold (action 1) before it."""

    def __init__(self, *, players: int = 2, goal: int = 100) -> None:
        self.players = whole_number("players", players, 2, _MOST_PLAYERS)
        self.goal = whole_number("goal", goal, 1, _HIGHEST_GOAL)
        self.stake = 1.0 if self.players == 2 else None
        # A row for each winner, and a last row of zeros. Compiled code cannot build a tuple of any length.
        self._rewards = np.zeros((self.players + 1, self.players))
        self._rewards[:-1] = np.where(np.eye(self.players), 1, -1 / (self.players - 1))
        self._strengths, self._runs = heuristics.build_strengths(self.goal), heuristics.build_runs(self.goal)
        self.action_space = spaces.Discrete(len(_NAMES))
        most = np.array([self.goal + 5] * (self.players + 1) + [self.players - 1], np.int16)
        self.observation_space = spaces.Box(0, most, dtype=np.int16)

    def initial_state(self, rng: Random) -> State:
        """`pot` holds this turn's points. `rounds` counts down those that are left, and is 0 at the end."""
        return State(scores=np.zeros(self.players, np.int16), pot=0, mover=0, rounds=_MOST_ROUNDS)

    def player(self, state: State) -> int:
        return state.mover

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        may_roll = self._may_roll(state)
        out[0], out[1] = ROLL if may_roll else HOLD, HOLD
        return 1 + may_roll if state.rounds else 0

    def step(self, state: State, action: int, rng: Random) -> tuple[NDArray[np.float64], bool]:
        if action == ROLL:
            self._roll(state, rng.outcome(_FACES) + 1)
        elif self._may_roll(state):
            self._end_turn(state, state.pot)
        else:
            state.scores[state.mover] += state.pot
            state.pot = state.rounds = 0
            return self._rewards[state.mover], True
        return self._rewards[self.players], state.rounds == 0

    def rollout_policy(self, state: State, rng: Random) -> int:
        return rng.integers(2) if self._may_roll(state) else HOLD

    def rollout_allows(self, state: State, action: int) -> bool:
        return action == HOLD or self._may_roll(state)

    def winning_action(self, state: State) -> int:
        return -1 if self._may_roll(state) else HOLD

    def heuristic_action(self, state: State, rng: Random) -> int:
        """The action with the better estimate. It needs no random choice, as the die varies rollouts."""
        rolling, holding = self._chances(state, self._rivals(state))
        return ROLL if rolling > holding else HOLD

    def leaf_value(self, state: State) -> NDArray[np.float64]:
        """The mover's chance is that of the better action; the others share the rest by their strengths."""
        rivals, values = self._rivals(state), np.empty(self.players)
        own = max(self._chances(state, rivals))
        for player in range(self.players):
            chance = own if player == state.mover else (1 - own) * self._strength(state, player) / rivals
            values[player] = (chance * self.players - 1) / (self.players - 1)
        return values

    def _lacking(self, state: State, player: int) -> int:
        return max(self.goal - int(state.scores[player]), 0)

    def _may_roll(self, state: State) -> bool:
        return state.pot < self._lacking(state, state.mover)

    def _roll(self, state: State, face: int) -> None:
        if face == 1:
            self._end_turn(state, 0)
        else:
            state.pot += face

    def _end_turn(self, state: State, points: int) -> None:
        state.scores[state.mover] += points
        state.pot, state.mover = 0, state.mover + 1
        if state.mover == self.players:
            state.mover, state.rounds = 0, state.rounds - 1

    def _strength(self, state: State, player: int) -> float:
        """An opponent's strength. The sooner their turn comes, the more of the tempo bonus they get."""
        waits = player - state.mover - 1 + (self.players if player < state.mover else 0)
        lacking, share = self._lacking(state, player), 1 - waits / (self.players - 1)
        return self._strengths[lacking] * (1 + share * heuristics.tempo(self._runs, lacking))

    def _rivals(self, state: State) -> float:
        total = 0.0
        for player in range(self.players):
            total += self._strength(state, player) if player != state.mover else 0.0
        return total

    def _chances(self, state: State, rivals: float) -> tuple[float, float]:
        """The mover's chances of winning if they roll and if they hold."""
        lacking = self._lacking(state, state.mover)
        rolling = heuristics.chance_by_rolling(self._strengths, self._runs, rivals, lacking, state.pot)
        holding = heuristics.chance_by_holding(self._strengths, rivals, lacking - state.pot)
        return rolling if state.pot < lacking else 0.0, holding

    def observe(self, state: State) -> NDArray[np.int16]:
        """Each player's score, this turn's points, and who moves."""
        return np.array([*state.scores, state.pot, state.mover], np.int16)

    def describe(self, state: State) -> str:
        return drawing.describe(state.scores.tolist(), state.mover, state.pot, self.goal)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state.scores.tolist(), state.mover, state.pot, self.goal)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return _NAMES[actions[0]]

    def with_chance(self, move: str, before: State | None, after: State) -> str:
        """A roll with its face."""
        if before is None or move != _NAMES[ROLL]:
            return move
        return f"{move}{after.pot - before.pot if after.pot else 1}"

    def split_moves(self, text: str) -> list[str]:
        """A roll is written with its face, as "roll5", "r5" or "5". Spaces are optional."""
        return re.findall(r"(?i)(?:r(?:oll)?)?\d|h(?:old)?(?=[\s,\dhr]|$)|[^\s,]+", text)

    def parse_move(self, state: State, text: str) -> tuple[int, ...]:
        """An action's name, or its first letter."""
        return move_by_word(self, state, text)

    def position(self, text: str = "") -> State:
        """The state after a record such as "r6 r5 hold r3 r1 r4"."""
        state = self.initial_state(Random(0))
        for number, move in enumerate(self.split_moves(text), 1):
            with at_move(number):
                self._replay(state, move)
            if not state.rounds:
                raise ends_the_game(number, move)
        return state

    def _replay(self, state: State, move: str) -> None:
        roll = re.fullmatch(r"(?i)(?:r(?:oll)?)?(\d?)", move)
        if not roll or not self._may_roll(state):
            self.step(state, self.parse_move(state, move)[0], Random(0))
        elif roll[1] in list("123456"):
            self._roll(state, int(roll[1]))
        else:
            raise SettingError(f"{move!r} shows no face of the die. Write a roll as r1 to r6.")
