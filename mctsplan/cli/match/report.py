"""What `match` reports about its games."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mctsplan.cli.common.output import as_table
from mctsplan.cli.match.rating import rating_of
from mctsplan.cli.match.referee import Played

_FEW_SAMPLES = {1: 12.706, 2: 4.303}
"""Student's t by degrees of freedom, where the series for it is more than 2% out."""


def as_record(played: Iterable[Played], names: Sequence[str], players: int = 2) -> dict[str, Any]:
    games = sorted(played, key=lambda game: game.number)
    results = Counter(game.result for game in games)
    counts = {"wins": results["win"], "draws": results["draw"], "losses": results["loss"]}
    return {
        **counts,
        **rating_of(**counts, players=players)._asdict(),
        **_payoff(games, players),
        "sides": [_side(games, side, name) for side, name in enumerate(names)],
        "records": [
            {"game": game.number, "seat": game.seat, "result": game.result, "moves": game.record}
            for game in games
        ],
    }


def _payoff(games: list[Played], players: int) -> dict[str, Any]:
    """The games of a round share their dice, so the interval takes each round as one sample."""
    mean = math.fsum(game.payoff for game in games) / len(games) if games else math.nan
    gaps: defaultdict[int, float] = defaultdict(float)
    for game in games:
        gaps[game.number // players] += game.payoff - mean
    reach, freedom = math.inf, len(gaps) - 1
    if freedom > 0:
        error = math.sqrt(math.fsum(gap**2 for gap in gaps.values()) * len(gaps) / freedom) / len(games)
        reach = error * _FEW_SAMPLES.get(freedom, 1.96 + 2.4 / freedom + 3.2 / freedom**2)
    return {"payoff": mean, "payoff_interval": (mean - reach, mean + reach)}


def _side(games: list[Played], side: int, name: str) -> dict[str, Any]:
    efforts = [game.efforts[side] for game in games]
    return {
        "algorithm": name,
        "moves": sum(effort.moves for effort in efforts),
        "simulations": sum(effort.simulations for effort in efforts),
        "seconds": math.fsum(effort.seconds for effort in efforts),
        "overruns": [game.number for game in games if game.efforts[side].overran],
    }


def as_text(game_name: str, record: dict[str, Any], on_clock: bool, for_stakes: bool = False) -> str:
    (first, second), games = record["sides"], record["records"]
    low, high = record["score_interval"]
    least, most = map(_elo, record["elo_interval"])
    payoff = "{:+.3f} a game (95% interval: {:+.3f} to {:+.3f})"
    ratings = [
        ("score", f"{record['score']:.1%} (95% interval: {low:.1%} to {high:.1%})"),
        ("Elo", f"{_elo(record['elo'])} (95% interval: {least} to {most})"),
    ]
    rows = [
        *[("payoff", payoff.format(record["payoff"], *record["payoff_interval"]))] * for_stakes,
        ("result", f"{record['wins']:,} won, {record['draws']:,} drawn, {record['losses']:,} lost"),
        *([("moves", games[0]["moves"])] if len(games) == 1 else ratings),
    ]
    efforts = [
        ("", "moves", "simulations a move", "seconds a move", "overruns"),
        _costs(first),
        _costs(second),
    ]
    return (
        f"{game_name}, {len(games):,} game{'s' * (len(games) > 1)}: "
        f"{first['algorithm']} against {second['algorithm']}\n"
        f"{as_table(rows)}\n\n{as_table([row if on_clock else row[:-1] for row in efforts])}"
    )


def _costs(side: dict[str, Any]) -> tuple[str, ...]:
    simulations, seconds = (side[cost] / max(side["moves"], 1) for cost in ("simulations", "seconds"))
    counts = (f"{count:,.0f}" for count in (side["moves"], simulations))
    return side["algorithm"], *counts, f"{seconds:.3g}", f"{len(side['overruns']):,}"


def _elo(value: float) -> str:
    return f"{round(value):+}" if math.isfinite(value) else f"{value:+}"
