"""Two workers against one: simulations a second, and matches at equal time."""

import argparse
from collections import Counter
from functools import partial

import gymnasium as gym

from mctsplan import Budget, Planner
from mctsplan.cli.match.games import Match, Side
from mctsplan.cli.match.players import SearchPlayer
from mctsplan_envs import GAMES
from measure import machine, race, score_with_interval

MODES = ("root", "tree")
PLAYERS = {"connect-four": "uct", "othello": "uct", "hex": "auto", "go": "auto"}


def rate(problem, algorithm, seconds, seed, **options):
    planner = Planner(problem, algorithm, seed=seed, **options)
    planner.plan(Budget(simulations=2))
    result = planner.plan(Budget(seconds=seconds))
    return result.simulations / result.seconds


def speeds(workers, seconds, rounds):
    print("| problem | simulations a second | with one | ratio | rounds |\n| --- | --- | --- | --- | --- |")
    for name, algorithm in PLAYERS.items():
        alone = partial(rate, GAMES[name](), algorithm, seconds)
        for mode in MODES:
            race(
                f"{name}, {algorithm}, {mode}", partial(alone, workers=workers, parallel=mode), alone, rounds
            )
    env = gym.make("CartPole-v1")
    env.reset(seed=0)
    for time in (0.05, seconds):
        alone = partial(rate, env, "uct", time, fast_lane=False)
        race(f"CartPole-v1 in Python, uct, {time:g} s", partial(alone, workers=workers), alone, rounds)


def matches(names, workers, seconds, games):
    print("| game | mode | won, drawn, lost | score against one worker, % |\n| --- | --- | --- | --- |")
    for name, algorithm in ((name, PLAYERS[name]) for name in names):
        for mode in MODES:
            makers = (
                partial(SearchPlayer, algorithm, workers=workers, parallel=mode),
                partial(SearchPlayer, algorithm),
            )
            match = Match(GAMES[name](), *(Side(make, Budget(seconds=seconds)) for make in makers), opening=2)
            results = Counter(game.result for game in match.play(games))
            counts = results["win"], results["draw"], results["loss"]
            row = f"{name}, {algorithm}", mode, ", ".join(map(str, counts)), score_with_interval(*counts)
            print(f"| {' | '.join(row)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=0.25, help="of each timed search")
    parser.add_argument("--rounds", type=int, default=10, help="0 leaves the speeds out")
    parser.add_argument("--matches", nargs="+", choices=PLAYERS, default=["othello", "hex", "go"])
    parser.add_argument("--move-seconds", type=float, default=0.01)
    parser.add_argument("--games", type=int, default=160, help="0 leaves the matches out")
    options = parser.parse_args()
    print(machine())
    if options.rounds:
        speeds(options.workers, options.seconds, options.rounds)
    if options.games:
        matches(options.matches, options.workers, options.move_seconds, options.games)


if __name__ == "__main__":
    main()
