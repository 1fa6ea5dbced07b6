"""One configuration, with no knowledge of any game, plays Atari and MiniGrid games beside random play.

Episode i is reset with seed + i on both sides. Atari has sticky actions (0.25) and four frames a step. The
planner is not told of the cap on steps, and never sees the real game's future random numbers.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import mctsplan
from mctsplan.adapters.gymnasium.registry import make_env
from measure import machine, mean_with_interval

# Games that pay often, since a search of a few hundred steps must meet a reward to steer by.
GAMES = [
    *(f"ALE/{name}-v5" for name in ("Asterix", "Boxing", "MsPacman", "SpaceInvaders")),
    *(f"MiniGrid-{name}-v0" for name in ("Empty-8x8", "DoorKey-5x5", "LavaGapS7", "Dynamic-Obstacles-6x6")),
]
_WHAT_IS_SEEN = {
    "ALE/": "the emulator's whole state and the rewards; not the screen, nor which actions will stick",
    "MiniGrid-": "the whole grid and the rewards, where the agent's own view is 7 × 7 cells",
}
_SEEN_OTHERWISE = "a copy of the environment's whole state, and the rewards"


def play(
    env: Any, choose: Callable[[], Any], hear: Callable[[Any, Any], None], cap: int
) -> tuple[float, int]:
    """The score and the length of an episode."""
    score, length, done = 0.0, 0, False
    while not done and length < cap:
        action = choose()
        observation, reward, terminated, truncated, _ = env.step(action)
        hear(action, observation)
        score, length, done = score + float(reward), length + 1, terminated or truncated
    return score, length


def planned(env: Any, seed: int, options: argparse.Namespace) -> tuple[float, int]:
    env.reset(seed=seed)
    planner = mctsplan.Planner(env, options.algorithm, budget=mctsplan.Budget(steps=options.steps), seed=seed)
    return play(env, lambda: planner.plan().action, planner.advance, options.cap)


def at_random(env: Any, seed: int, cap: int) -> tuple[float, int]:
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return play(env, env.action_space.sample, lambda action, observation: None, cap)


def row_for(game: str, options: argparse.Namespace) -> list[str]:
    seeds, digits = range(options.seed, options.seed + options.episodes), 0 if game.startswith("ALE/") else 2
    with closing(make_env(game)) as env:
        started = time.process_time()
        scores, lengths = zip(*(planned(env, seed, options) for seed in seeds), strict=True)
        seconds = time.process_time() - started
        random_scores = [at_random(env, seed, options.cap)[0] for seed in seeds]
    return [
        game,
        str(options.episodes),
        mean_with_interval(scores, digits),
        mean_with_interval(random_scores, digits),
        f"{sum(lengths) / len(lengths):.0f}",
        f"{seconds / sum(lengths):.3f}",
        next((seen for family, seen in _WHAT_IS_SEEN.items() if game.startswith(family)), _SEEN_OTHERWISE),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=GAMES, metavar="ID")
    parser.add_argument("--episodes", type=int, default=4, help="of each game; at least 2")
    parser.add_argument("--seed", type=int, default=0, help="of the first episode")
    parser.add_argument("--cap", type=int, default=150, help="the most steps of an episode")
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--steps", type=int, default=160, help="simulated for each decision")
    options = parser.parse_args()
    if options.episodes < 2:
        parser.error(f"--episodes {options.episodes} gives no interval. Give 2 or more.")
    print(machine())
    print(
        f"{options.algorithm}, {options.steps:,} steps a decision, at most {options.cap:,} steps an episode\n"
    )
    print(
        "| game | episodes | planner | random play | planner's episode length | CPU seconds a step "
        "| what the planner could see |\n" + "| --- " * 7 + "|"
    )
    for game in options.games:
        print(f"| {' | '.join(row_for(game, options))} |", flush=True)


if __name__ == "__main__":
    main()
