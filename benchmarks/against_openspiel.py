"""Speed and strength against OpenSpiel's C++ MCTS bot, in six games."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from time import perf_counter

import numpy as np
import pyspiel

from mctsplan import Budget, Game, Planner, Random, State
from mctsplan.workers import blocks_of, run_tasks
from mctsplan_envs import GAMES
from measure import machine, mean_with_interval, score_with_interval

PEERS = {
    "connect-four": "connect_four",
    "othello": "othello",
    "breakthrough": "breakthrough",
    "hex": "hex",
    "clobber": "clobber",
    "go": "go(board_size=9)",
}
EXPLORATION = 1.4
"""On returns of ±1, this is our 0.7 on returns normalised to a width of 1."""


def load(name: str) -> tuple[Game, pyspiel.Game]:
    peer = pyspiel.load_game(PEERS[name])
    return GAMES[name](**({"max_moves": peer.max_game_length()} if name == "go" else {})), peer


def make_bot(peer: pyspiel.Game, seed: int, simulations: int, seconds: float = -1) -> pyspiel.MCTSBot:
    """Its solver is on where it plays for a time."""
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(
        peer,
        rollouts,
        EXPLORATION,
        simulations,
        10_000,
        seconds > 0,
        seed,
        False,
        max_wall_clock_time=seconds,
    )


def mean_game_length(peer: pyspiel.Game) -> float:
    """The bot reports no steps. Its simulations are about as long as random games."""
    rng, lengths = np.random.default_rng(0), []
    for _ in range(300):
        state = peer.new_initial_state()
        while not state.is_terminal():
            actions = state.legal_actions()
            state.apply_action(actions[rng.integers(len(actions))])
        lengths.append(state.move_number())
    return float(np.mean(lengths))


def speed(names: list[str], simulations: int, rounds: int) -> None:
    print("| game | simulations a second | OpenSpiel's | ratio | steps a second | OpenSpiel's | ratio |")
    ratios = []
    for name in names:
        (game, peer), rates, steps = load(name), [], 0
        for seed in range(rounds + 1):
            planner, bot = Planner(game, "uct", seed=seed), make_bot(peer, seed, simulations)
            started = perf_counter()
            steps = planner.plan(Budget(simulations=simulations)).steps
            between = perf_counter()
            bot.step(peer.new_initial_state())
            rates.append((simulations / (between - started), simulations / (perf_counter() - between)))
        ours, theirs = np.transpose(rates[1:])
        ratios.append(np.mean(ours / theirs))
        own, other = np.median(ours), np.median(theirs)
        own_steps, other_steps = own * steps / simulations, other * mean_game_length(peer)
        cells = f"{own:,.0f} | {other:,.0f} | {mean_with_interval(ours / theirs, 1)}"
        print(f"| {name} | {cells} | {own_steps:.3g} | {other_steps:.3g} | {own_steps / other_steps:.0f} |")
    print(f"geometric mean {np.exp(np.mean(np.log(ratios))):.1f}", flush=True)


def our_actions(name: str, game: Game, state: State, theirs: pyspiel.State) -> dict[int, int]:
    """Our number for each of OpenSpiel's legal actions."""
    if name not in ("breakthrough", "clobber"):
        return {action: action for action in theirs.legal_actions()}
    ours = {re.sub("[-x]", "", move): actions[0] for move, actions in game.legal_moves(state).items()}
    moves = {action: theirs.action_to_string(action).rstrip("*") for action in theirs.legal_actions()}
    if name == "breakthrough":  # its first player starts at the top
        moves = {
            action: move.translate(str.maketrans("12345678", "87654321")) for action, move in moves.items()
        }
    return {action: ours[move] for action, move in moves.items()}


def play(name: str, algorithm: str, seconds: float, numbers: range) -> Iterator[tuple[float, list[float]]]:
    """Our return in each game, by OpenSpiel's rules, and the seconds that each side took."""
    game, peer = load(name)
    planner = Planner(game, algorithm, budget=Budget(seconds=seconds), seed=numbers.start)
    for number in numbers:
        bot, spent = make_bot(peer, number, 10**9, seconds), [0.0, 0.0]
        state, theirs = game.initial_state(Random(0)), peer.new_initial_state()
        planner.reset()
        while not theirs.is_terminal():
            actions, side = our_actions(name, game, state, theirs), (theirs.current_player() + number) % 2
            started = perf_counter()
            action = bot.step(theirs) if side else {v: k for k, v in actions.items()}[planner.plan().action]
            spent[side] += perf_counter() - started
            theirs.apply_action(action)
            game.step(state, actions[action])
            planner.advance(actions[action])
        yield theirs.returns()[number % 2], spent


def strength(names: list[str], algorithm: str, seconds: float, games: int) -> None:
    print("| game | won, drawn, lost | score, % | our time over the bot's |")
    total: Counter[float] = Counter()
    for name in names:
        work = partial(play, name, algorithm, seconds)
        returns, spent = zip(
            *run_tasks(work, blocks_of(games), 2, partial(Planner, load(name)[0], algorithm)), strict=True
        )
        counts, (ours, theirs) = Counter(returns), np.sum(spent, axis=0)
        total += counts
        results = counts[1], counts[0], counts[-1]
        print(f"| {name} | {results} | {score_with_interval(*results)} | {ours / theirs:.2f} |", flush=True)
    results = total[1], total[0], total[-1]
    print(f"| all | {results} | {score_with_interval(*results)} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "strength"])
    parser.add_argument("--only", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--simulations", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--seconds", type=float, default=0.1)
    parser.add_argument("--games", type=int, default=40)
    arguments = parser.parse_args()
    print(machine("open-spiel"))
    if arguments.what == "speed":
        speed(arguments.only, arguments.simulations, arguments.rounds)
    else:
        strength(arguments.only, arguments.algorithm, arguments.seconds, arguments.games)


if __name__ == "__main__":
    main()
