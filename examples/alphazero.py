"""Learn Connect Four by self-play, as AlphaZero does, and plot the progress against plain UCT."""

import argparse
from collections import deque
from time import process_time
from typing import NamedTuple

import numpy as np
from alphazero_curve import Curve, random_opening
from alphazero_network import Network

import mctsplan
from mctsplan_envs import ConnectFour

SEARCH = mctsplan.gumbel(noise=1)  # the noise makes it explore
HIDDEN = [128, 128]
RATE = 3e-3
"""Adam's learning rate at first. It falls to 0 over the rounds."""
BATCH = 256
WINDOW = 30
"""The network trains on the positions of so many recent rounds."""
REPLAYS = 16
"""How often a position is trained on, on average."""
LAMBDA = 0.8
"""At 1 a position's value target is the game's outcome, and at 0 it is the search's value."""


class Example(NamedTuple):
    board: np.ndarray
    policy: np.ndarray
    value: float
    """For the player to move."""


def encode(boards: np.ndarray) -> np.ndarray:
    """The network's input: where the player to move has discs, then where the other has."""
    cells = boards.reshape(len(boards), -1)
    mover = 1 + np.count_nonzero(cells, axis=1, keepdims=True) % 2
    return np.hstack([cells == mover, cells == 3 - mover], dtype=np.float32)


def self_play(game: ConnectFour, planners: list[mctsplan.Planner], rng: np.random.Generator) -> list[Example]:
    """Play a game with each planner, all at once, so that one call of the network serves every tree."""
    states = [random_opening(game, int(rng.integers(7)), rng) for _ in planners]
    histories: list[list[Example]] = [[] for _ in planners]
    examples, playing = [], list(range(len(planners)))
    for planner in planners:
        planner.reset()  # its tree holds the answers of an older network
    while playing:
        results = mctsplan.plan_together([planners[i] for i in playing], states=[states[i] for i in playing])
        for i, result in zip(playing.copy(), results, strict=True):
            policy = np.zeros(game.action_space.n)
            policy[list(result.actions)] = result.policy  # it covers the legal actions only
            histories[i].append(Example(game.observe(states[i]), policy, result.value))
            mover = game.player(states[i])
            rewards, done = game.step(states[i], result.action)
            if done:
                examples += with_hindsight(histories[i], rewards[mover])
                playing.remove(i)
    return examples


def with_hindsight(history: list[Example], outcome: float) -> list[Example]:
    """Blend each value with those that followed (a λ-return). `outcome` is for the player who moved last."""
    examples, later = [], outcome
    for example in reversed(history):
        value = (1 - LAMBDA) * example.value + LAMBDA * later
        examples.append(example._replace(value=value))
        later = -value  # the players take turns, and what one wins the other loses
    return examples


def as_arrays(examples: list[Example]) -> tuple[np.ndarray, ...]:
    """Inputs, policies and values, with each position's mirror image."""
    examples = examples + [Example(board[:, ::-1], policy[::-1], value) for board, policy, value in examples]
    boards, policies, values = (np.array(column, np.float32) for column in zip(*examples, strict=True))
    return encode(boards), policies, values


def train(network: Network, memory: deque, rate: float, rng: np.random.Generator) -> None:
    inputs, policies, values = map(np.concatenate, zip(*memory, strict=True))
    newest = len(memory[-1][0])
    for rows in rng.integers(len(inputs), size=(1 + REPLAYS * newest // BATCH, BATCH)):
        network.learn(inputs[rows], policies[rows], values[rows], rate)


def main(flags: argparse.Namespace) -> Network:
    game = ConnectFour(rows=flags.rows, columns=flags.columns)
    rng, test_rng = np.random.default_rng(flags.seed).spawn(2)
    network = Network(2 * game.rows * game.columns, HIDDEN, game.columns, rng)

    def evaluate(boards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return network.predict(encode(boards))

    budget = mctsplan.Budget(simulations=flags.simulations)
    planners = [
        mctsplan.Planner(game, SEARCH, evaluator=evaluate, budget=budget, seed=int(seed))
        for seed in rng.integers(2**32, size=flags.games)
    ]
    curve = Curve(game, evaluate, flags.simulations, flags.strong, flags.openings, test_rng)
    memory: deque = deque(maxlen=WINDOW)
    seconds = 0.0
    curve.measure(0, seconds)
    for played in range(1, flags.rounds + 1):
        started = process_time()
        memory.append(as_arrays(self_play(game, planners, rng)))
        train(network, memory, RATE * (1 - (played - 1) / flags.rounds), rng)
        seconds += process_time() - started
        if played % flags.every == 0 or played == flags.rounds:
            curve.measure(played * flags.games, seconds)
    curve.plot("alphazero_curve.png")
    return network


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is too few. Give 1 or more.")
    return int(text)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("--rounds", type=count, default=80, help="of self-play and training")
parser.add_argument("--games", type=count, default=128, help="a round, played at once")
parser.add_argument("--simulations", type=count, default=64, help="a move, in self-play and in tests")
parser.add_argument("--every", type=count, default=16, help="rounds between tests")
parser.add_argument("--openings", type=count, default=150, help="a test, each played with both colours")
parser.add_argument("--strong", type=count, default=1000, help="simulations a move of the stronger UCT")
parser.add_argument("--rows", type=int, choices=range(4, 8), default=6, help="of the board")
parser.add_argument("--columns", type=int, choices=range(4, 9), default=7, help="of the board")
parser.add_argument("--seed", type=int, default=0, help="of all that is random")

if __name__ == "__main__":
    main(parser.parse_args())
