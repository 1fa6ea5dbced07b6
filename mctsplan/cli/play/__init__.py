"""`mctsplan play`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mctsplan.cli.common import options
from mctsplan.cli.common.human import is_human
from mctsplan.cli.common.options import count_option
from mctsplan.cli.common.output import INTERRUPTED, as_json, results_stream, say
from mctsplan.validation import require_number


def play(
    env_id: Annotated[
        str, Argument(metavar="ENV_ID", help="Such as CartPole-v1, or your own: module:Id, file.py:Class.")
    ],
    episodes: Annotated[int, count_option("Episode i is reset with seed + i.")] = 1,
    env_args: options.EnvArgs = None,
    algorithm: options.AlgorithmText = "auto",
    simulations: options.Simulations = None,
    steps: options.Steps = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    discount: Annotated[
        float | None, Option(metavar="X", help="For the search and the discounted returns.")
    ] = None,
    max_steps: Annotated[int | None, count_option("Stop each episode after N steps.")] = None,
    no_fast_lane: Annotated[
        bool, Option("--no-fast-lane", help="Simulate the environment itself, never compiled code.")
    ] = False,
    foresight: Annotated[
        bool, Option("--foresight", help="Let the search see the future random numbers.")
    ] = False,
    render: Annotated[bool, Option("--render", help="Show the episodes in a window, or as text.")] = False,
    video: Annotated[Path | None, Option(metavar="FILE", help="Film the episodes: .mp4 or .gif.")] = None,
    json: options.Json = False,
) -> None:
    """Play episodes of a Gymnasium environment, planning at every step."""
    if discount is not None:
        require_number("--discount", discount, 0, 1, above=True)
    keywords, budget = options.keywords_of(env_args), options.budget_of(simulations, steps, seconds)

    from mctsplan.algorithms.text import as_algorithm
    from mctsplan.cli.play import report
    from mctsplan.cli.play.display import display_for
    from mctsplan.cli.play.episodes import Episode, Series
    from mctsplan.cli.play.keyboard import play_by_hand

    by_hand = is_human(algorithm)
    render = render and not by_hand  # the keyboard has a window of its own
    if (workers > 1 or scheduler is not None) and (render or video):
        say("mctsplan: episodes that are shown or filmed are played one after another, in one process.")
        workers, scheduler = 1, None
    finished: list[Episode] = []
    with results_stream() as out:
        settings = {
            "algorithm": None if by_hand else as_algorithm(algorithm),
            "budget": budget,
            "discount": discount,
            "foresight": foresight,
            "fast_lane": not no_fast_lane,
        }
        try:
            with display_for(env_id, keywords, render, video, sys.stderr if json else out) as display:
                series = Series(env_id, keywords, seed, max_steps, settings, display)
                if by_hand:
                    finished.extend(play_by_hand(series, episodes))
                else:
                    series.collect(finished, episodes, workers, scheduler, with_bar=not render)
            interrupted = False
        except KeyboardInterrupt:
            interrupted = True
        finished.sort(key=lambda episode: episode.seed)
        record = report.as_record(finished, seed, foresight)
        if json or finished:
            print(as_json(record) if json else report.as_text(env_id, record), file=out)
    if interrupted:
        say(_interruption([episode.seed for episode in finished], seed, episodes))
        raise Exit(INTERRUPTED)


def _interruption(seeds: list[int], first: int, count: int) -> str:
    message = f"Interrupted after {len(seeds):,} of {count:,} episodes."
    if seeds == list(range(first, first + len(seeds))):
        return message
    present = set(seeds)
    starts = [seed for seed in seeds if seed - 1 not in present]
    ends = [seed for seed in seeds if seed + 1 not in present]
    runs = (f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True))
    return f"{message} Their seeds are {', '.join(runs)}."
