"""What `match` reports about its games."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mctsplan.cli.common.intervals import margin_of_error
from mctsplan.cli.match.games import GameResult
from mctsplan.cli.match.rating import rating_of
from mctsplan.tables import as_table

_FORMAT, _VERSION = "mctsplan match", 1
"""The version rises only if a key or a record changes its meaning. New keys may appear at any time."""


def as_record(
    played: Iterable[GameResult], names: Sequence[str], players: int = 2, seed: int = 0
) -> dict[str, Any]:
    games = sorted(played, key=lambda game: game.number)
    results = Counter(game.result for game in games)
    counts = {"wins": results["win"], "draws": results["draw"], "losses": results["loss"]}
    rating = rating_of(**counts, players=players)
    return {
        "format": _FORMAT,
        "version": _VERSION,
        **counts,
        **_estimate("score", rating.score, *rating.score_interval),
        **_estimate("elo", rating.elo, *rating.elo_interval),
        **_estimate("payoff", *_payoff(games, players)),
        "sides": [_side(games, side, name) for side, name in enumerate(names)],
        "records": [
            {"game": game.number, "seat": game.seat, "result": game.result, "moves": game.record}
            for game in games
        ],
        "seed": seed,
    }


def _estimate(name: str, value: float, low: float, high: float) -> dict[str, float]:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _payoff(games: list[GameResult], players: int) -> tuple[float, float, float]:
    """The games of a round share their dice, so the interval takes each round as one sample."""
    mean = math.fsum(game.payoff for game in games) / len(games) if games else math.nan
    rounds = defaultdict(list)
    for game in games:
        rounds[game.number // players].append(game.payoff)
    margin = margin_of_error(rounds.values())
    return mean, mean - margin, mean + margin


def _side(games: list[GameResult], side: int, name: str) -> dict[str, Any]:
    costs = [game.costs[side] for game in games]
    return {
        "algorithm": name,
        "move_count": sum(cost.moves for cost in costs),
        "simulations": sum(cost.simulations for cost in costs),
        "steps": sum(cost.steps for cost in costs),
        "search_seconds": math.fsum(cost.seconds for cost in costs),
        "overruns": [game.number for game in games if game.costs[side].overran],
    }


def as_text(game_name: str, record: dict[str, Any], on_clock: bool, show_payoff: bool) -> str:
    (first, second), games = record["sides"], record["records"]
    low, high = record["score_low"], record["score_high"]
    least, most = _elo(record["elo_low"]), _elo(record["elo_high"])
    payoff = "{payoff:+.3f} a game (95% interval: {payoff_low:+.3f} to {payoff_high:+.3f})"
    ratings = [
        ("score", f"{record['score']:.1%} (95% interval: {low:.1%} to {high:.1%})"),
        ("Elo", f"{_elo(record['elo'])} (95% interval: {least} to {most})"),
    ]
    rows = [
        *[("payoff", payoff.format_map(record))] * show_payoff,
        ("result", f"{record['wins']:,} won, {record['draws']:,} drawn, {record['losses']:,} lost"),
        *([("moves", games[0]["moves"])] if len(games) == 1 else ratings),
    ]
    costs = [
        ("", "moves", "simulations a move", "seconds a move", "overruns"),
        _cost_row(first),
        _cost_row(second),
    ]
    return (
        f"{game_name}, {len(games):,} game{'s' * (len(games) > 1)}: "
        f"{first['algorithm']} against {second['algorithm']}\n"
        f"{as_table(rows)}\n\n{as_table([row if on_clock else row[:-1] for row in costs])}"
    )


def _cost_row(side: dict[str, Any]) -> tuple[str, ...]:
    simulations, seconds = (
        side[cost] / max(side["move_count"], 1) for cost in ("simulations", "search_seconds")
    )
    counts = (f"{count:,.0f}" for count in (side["move_count"], simulations))
    return side["algorithm"], *counts, f"{seconds:.3g}", f"{len(side['overruns']):,}"


def _elo(value: float) -> str:
    return f"{round(value):+}" if math.isfinite(value) else f"{value:+}"
