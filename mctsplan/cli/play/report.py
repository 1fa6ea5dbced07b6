"""What `play` reports about its episodes."""

import math
from statistics import fmean
from typing import Any

from mctsplan.cli.common.intervals import margin_of_error
from mctsplan.experiments.episodes import Episode
from mctsplan.result import advantages
from mctsplan.tables import as_table


def as_record(episodes: list[Episode], seed: int, foresight: bool) -> dict[str, Any]:
    return {
        "returns": [episode.total for episode in episodes],
        "discounted_returns": [episode.discounted for episode in episodes],
        "lengths": [episode.length for episode in episodes],
        "simulations": sum(episode.simulations for episode in episodes),
        "steps": sum(episode.steps for episode in episodes),
        "search_seconds": math.fsum(episode.seconds for episode in episodes),
        "recoveries": sum(episode.recoveries for episode in episodes),
        "algorithm": episodes[0].algorithm if episodes else None,
        "simulator": episodes[0].simulator if episodes else None,
        "foresight": foresight,
        "saw_hidden_state": any(episode.saw_hidden_state for episode in episodes),
        "seed": seed,
    }


def as_text(env_id: str, record: dict[str, Any]) -> str:
    returns, discounted = record["returns"], record["discounted_returns"]
    effort = f"{record['simulations']:,} simulations, {record['steps']:,} steps"
    marks = advantages(record["saw_hidden_state"], record["foresight"])
    rows = [
        ("return", _estimate(returns)),
        *([("discounted", _estimate(discounted))] if discounted != returns else []),
        ("length", f"{fmean(record['lengths']):.6g}"),
        ("algorithm", record["algorithm"]),
        ("simulator", record["simulator"] + f", {marks}" * bool(marks)),
        ("search", f"{effort}, {record['search_seconds']:.3g} s"),
    ]
    if count := record["recoveries"]:
        rows.append(("recoveries", f"{count:,} (the belief ran out of particles, and was rebuilt)"))
    return f"{env_id}, {len(returns):,} episode{'s' * (len(returns) > 1)}\n{as_table(rows)}"


def _estimate(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.6g}"
    margin = margin_of_error([[value] for value in values])
    return (
        f"{fmean(values):.5g} ± {margin:.3g} (mean and 95% interval), "
        f"from {min(values):.5g} to {max(values):.5g}"
    )
