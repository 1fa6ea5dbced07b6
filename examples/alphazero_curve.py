"""The learning curve of alphazero.py: matches against plain UCT, and their plot."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

import mctsplan
from mctsplan_envs import ConnectFour

OPENING_MOVES = 4


class Score(NamedTuple):
    """In percent, with a draw as half a point."""

    mean: float
    low: float
    high: float


def score_of(rewards: list[float]) -> Score:
    """With Wilson's 95% interval. It ignores draws and the pairing of openings, which narrow the true one."""
    share, pull = (np.mean(rewards) + 1) / 2, 1.96**2 / len(rewards)
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Score(100 * share, 100 * (centre - margin), 100 * (centre + margin))


def random_opening(game: ConnectFour, moves: int, rng: np.random.Generator) -> mctsplan.State:
    """Six moves at most, which cannot end the game."""
    chance_rng = mctsplan.Random(int(rng.integers(2**32)))
    state = game.initial_state(chance_rng)
    for _ in range(moves):
        game.step(state, game.rollout_policy(state, chance_rng))
    return state


class Curve:
    """The guided search against UCT with as many simulations, and with `strong`. No one keeps a tree."""

    def __init__(
        self,
        game: ConnectFour,
        evaluator: Callable,
        simulations: int,
        strong: int,
        openings: int,
        rng: np.random.Generator,
    ) -> None:
        def planner(
            algorithm: mctsplan.Algorithm, count: int, evaluator: Callable | None = None
        ) -> mctsplan.Planner:
            budget, seed = mctsplan.Budget(simulations=count), int(rng.integers(2**32))
            return mctsplan.Planner(game, algorithm, evaluator=evaluator, budget=budget, seed=seed)

        self.game, self.simulations = game, simulations
        self.openings = [random_opening(game, OPENING_MOVES, rng) for _ in range(openings)]
        self.learners = [planner(mctsplan.gumbel(reuse=False), simulations, evaluator) for _ in self.openings]
        self.rivals = {count: planner(mctsplan.uct(reuse=False), count) for count in (simulations, strong)}
        self.seconds: list[float] = []
        self.scores: dict[int, list[Score]] = {count: [] for count in self.rivals}

    def measure(self, games_played: int, seconds: float) -> None:
        self.seconds.append(seconds)
        for count, rival in self.rivals.items():
            rewards = [*self.play(rival, side=0), *self.play(rival, side=1)]
            score = score_of(rewards)
            self.scores[count].append(score)
            print(
                f"{games_played:6,} games of self-play, {seconds:3.0f} s: {score.mean:5.1f}% "
                f"({score.low:.0f} to {score.high:.0f}) in {len(rewards)} games against UCT with {count:,}",
                flush=True,
            )

    def play(self, rival: mctsplan.Planner, side: int) -> Iterator[float]:
        """Yield the learner's reward in a game from each opening. All games have the same player to move."""
        states = [copy(opening) for opening in self.openings]
        while states:
            if self.game.player(states[0]) == side:
                results = mctsplan.plan_together(self.learners[: len(states)], states=states)
            else:
                results = [rival.plan(state=state) for state in states]
            steps = [
                self.game.step(state, result.action) for state, result in zip(states, results, strict=True)
            ]
            yield from (rewards[side] for rewards, done in steps if done)
            states = [state for state, (_, done) in zip(states, steps, strict=True) if not done]

    def plot(self, path: str) -> None:
        figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
        for count, scores in self.scores.items():
            mean, low, high = np.transpose(scores)
            ax.plot(self.seconds, mean, "o-", label=f"against UCT with {count:,} simulations")
            ax.fill_between(self.seconds, low, high, alpha=0.2)
        ax.axhline(50, color="grey", linestyle=":")
        ax.set(xlabel="CPU seconds of self-play and training", ylim=(0, 100))
        ax.set_ylabel(f"score in {2 * len(self.openings)} games, % (95% interval)")
        ax.set_title(f"Connect Four: the network with {self.simulations:,} simulations")
        ax.legend(loc="lower right")
        figure.savefig(path, dpi=90)
