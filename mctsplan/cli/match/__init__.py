"""`mctsplan match`."""

import sys
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Argument, Exit, Option

from mctsplan.budget import Budget
from mctsplan.cli.common import options
from mctsplan.cli.common.human import Quit, is_human
from mctsplan.cli.common.options import count_option
from mctsplan.cli.common.output import INTERRUPTED, as_json, results_stream, say
from mctsplan.cli.common.progress import progress_bar
from mctsplan.clock import GameClock
from mctsplan.errors import SettingError
from mctsplan.validation import require_number

if TYPE_CHECKING:
    from mctsplan.cli.match.games import GameResult, Match

_DEFAULT_GAMES = 10


def match(
    game_name: options.GameName,
    first: Annotated[
        str, Argument(metavar="FIRST", help="An algorithm, such as uct:rave=true or file.py:name; or human.")
    ],
    second: Annotated[str, Argument(metavar="SECOND", help="Its opponent, named in the same way.")],
    games: Annotated[int | None, count_option(f"By default {_DEFAULT_GAMES}, or 1 with a human.")] = None,
    moves: Annotated[str, Option(metavar="TEXT", help="Start every game after these moves.")] = "",
    opening: Annotated[
        int, count_option("Begin with N random moves, the same in both games of a pair.", least=0)
    ] = 0,
    env_args: options.EnvArgs = None,
    simulations: options.MoveSimulations = None,
    steps: options.MoveSteps = None,
    seconds: options.MoveSeconds = None,
    clock: Annotated[float | None, Option(metavar="S", help="Seconds for each player's whole game.")] = None,
    strategies: Annotated[
        list[str] | None,
        Option("--strategy", metavar="TEXT", help="How to share out the clock: once for both, or twice."),
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Play games between two algorithms, or against one yourself."""
    names = [first, second]
    has_human = any(map(is_human, names))
    games = games if games is not None else 1 if has_human else _DEFAULT_GAMES
    keywords = options.keywords_of(env_args)
    budgets = _budgets(options.budget_of(simulations, steps, seconds), clock, strategies or [])

    from mctsplan.cli.common.problems import make_game
    from mctsplan.cli.match import report
    from mctsplan.model.definition import is_hidden, players_of

    if has_human and (workers > 1 or scheduler is not None):
        say("mctsplan: games with a human are played one after another, in one process.")
        workers, scheduler = 1, None
    finished: list[GameResult] = []
    with results_stream() as out:
        game, stop = make_game(game_name, keywords), ""
        contest = _make_match(game, names, budgets, sys.stderr if json else out, seed, opening, moves)
        try:
            _collect(contest.play(games, workers, scheduler), games, finished, with_bar=not has_human)
        except KeyboardInterrupt:
            stop = "Interrupted"
        except Quit:
            stop = "Stopped"
        record = report.as_record(finished, names, players_of(game), seed)
        if json or finished:
            show_payoff = is_hidden(game) or any(abs(played.payoff) > 1 for played in finished)
            text = (
                as_json(record) if json else report.as_text(game_name, record, clock is not None, show_payoff)
            )
            print(text, file=out, flush=True)
    if not (has_human or is_hidden(game)):  # with hidden state, equal records can still be different games
        _warn_of_repeats(finished)
    if stop:
        say(f"{stop} after {len(finished):,} of {games:,} game{'s' * (games > 1)}.")
        raise Exit(INTERRUPTED if stop == "Interrupted" else 0)


def _budgets(budget: Budget | None, clock: float | None, strategies: list[str]) -> list[Any]:
    """Return each side's budget or clock. None stands for the default."""
    if clock is None:
        if strategies:
            raise SettingError(
                "--strategy shares out a game's clock, and there is none. Add --clock SECONDS."
            )
        return [budget, budget]
    require_number("--clock", clock, 0, above=True)
    if budget:
        raise SettingError(
            "--clock is for a whole game, and --simulations, --steps and --seconds are for a move. "
            "Give one kind."
        )
    if len(strategies) > 2:
        raise SettingError(
            f"--strategy is given {len(strategies)} times. Give it once for both sides, or once for each; "
            "join strategies with +, as in mid+stop."
        )
    clocks = [GameClock(clock, strategy) for strategy in strategies] or [GameClock(clock)]
    return [clocks[0], clocks[-1]]


def _make_match(
    game: Any, names: list[str], budgets: list[Any], screen: TextIO, seed: int, opening: int, start: str
) -> "Match":
    from mctsplan.algorithms.text import as_algorithm
    from mctsplan.cli.games.move_budget import default_move_budget
    from mctsplan.cli.games.notation import Notation
    from mctsplan.cli.match.games import Match, Observer, Side
    from mctsplan.cli.match.human import Human
    from mctsplan.cli.match.players import SearchPlayer

    human: Any = Human(Notation(game), names, screen) if any(map(is_human, names)) else None

    def side(name: str, budget: Budget | GameClock | None) -> Side:
        make = (lambda *_: human) if is_human(name) else partial(SearchPlayer, as_algorithm(name))
        return Side(make, budget or default_move_budget(game))

    first, second = map(side, names, budgets)
    return Match(game, first, second, seed, opening, start, human or Observer())


def _collect(
    games: "Generator[GameResult, None, None]", count: int, finished: "list[GameResult]", with_bar: bool
) -> None:
    """Add to `finished` as games end, so that Ctrl-C loses none."""
    results: Counter[str] = Counter()
    with progress_bar("games", count, with_bar) as show, closing(games):
        for game in games:
            finished.append(game)
            results[game.result] += 1
            show(
                len(finished), f"{results['win']:,} won, {results['draw']:,} drawn, {results['loss']:,} lost"
            )


def _warn_of_repeats(finished: "list[GameResult]") -> None:
    different = len({(game.seat, game.result, game.record) for game in finished})
    if len(finished) >= 6 and different <= len(finished) / 2:
        say(
            f"mctsplan: only {different:,} of the {len(finished):,} games differ, so the score says little "
            "about other positions. Vary them with a longer --opening."
        )
