"""`mctsplan analyse`."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from mctsplan.cli.common import options
from mctsplan.cli.common.output import INTERRUPTED, as_json, results_stream, say
from mctsplan.cli.common.progress import progress_bar
from mctsplan.errors import SettingError

if TYPE_CHECKING:
    from mctsplan.cli.analyse.analysis import Analysis, PositionResult


def analyse(
    game_name: options.GameName,
    moves: Annotated[
        str | None, Option(metavar="TEXT", help="The moves so far, such as 4453. By default, none.")
    ] = None,
    file: Annotated[
        Path | None, Option("--positions", metavar="FILE", help="The moves of one position on each line.")
    ] = None,
    env_args: options.EnvArgs = None,
    algorithm: options.AlgorithmText = "auto",
    simulations: options.MoveSimulations = None,
    steps: options.MoveSteps = None,
    seconds: options.MoveSeconds = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Find the best move, value and proof of a game's position, or of many."""
    if moves is not None and file is not None:
        raise SettingError("--moves and --positions cannot be combined. Give one of them.")
    keywords, budget = options.keywords_of(env_args), options.budget_of(simulations, steps, seconds)

    from mctsplan.algorithms.text import as_algorithm
    from mctsplan.cli.analyse.analysis import Analysis
    from mctsplan.cli.common.problems import make_game
    from mctsplan.cli.games.notation import Notation
    from mctsplan.cli.games.positions import position_after, read_positions

    with results_stream() as out:
        game = make_game(game_name, keywords)
        settings, notation = as_algorithm(algorithm), Notation(game)
        positions = read_positions(notation, file) if file else [position_after(notation, moves or "")]
        analysis = Analysis(game, positions, settings, budget, seed, with_candidates=not (file or json))
        as_text = analysis.as_line if file else analysis.as_page

        def write(result: "PositionResult") -> None:
            print(as_json(result.record) if json else as_text(result), file=out, flush=True)

        # On a terminal, the lines themselves show the progress.
        _write_in_order(analysis, workers, scheduler, write, with_bar=not out.isatty())


def _write_in_order(
    analysis: "Analysis",
    workers: int,
    scheduler: str | None,
    write: Callable[["PositionResult"], None],
    with_bar: bool,
) -> None:
    from mctsplan.workers import blocks_of, run_tasks

    count, written = len(analysis.positions), 0
    early: dict[int, PositionResult] = {}
    try:
        results = run_tasks(analysis.search, blocks_of(count), workers, analysis.planner, scheduler)
        with progress_bar("positions", count, with_bar) as show, closing(results):
            for result in results:
                early[result.number] = result
                while written in early:
                    write(early.pop(written))
                    written += 1
                show(written + len(early), "")
    except KeyboardInterrupt:
        for number in sorted(early):
            write(early[number])
        say(f"Interrupted after {written + len(early):,} of {count:,} positions.")
        raise Exit(INTERRUPTED) from None
