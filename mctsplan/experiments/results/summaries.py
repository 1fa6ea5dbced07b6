"""From episodes to the rows of a table: estimates, paired differences and costs."""

import math
from collections.abc import Sequence

from mctsplan.experiments.results.estimates import Estimate, mean_and_iqm
from mctsplan.experiments.results.records import Cell, Record, cell_of_record, cells_of
from mctsplan.result import advantages


def summarise(settings: Record, episodes: Sequence[Record], baseline: str, measure: str) -> list[Record]:
    cells = cells_of(settings)
    played: dict[Cell, list[Record]] = {cell: [] for cell in cells}
    for episode in episodes:
        played[cell_of_record(episode)].append(episode)
    returns = {
        cell: {episode["seed"]: episode[measure] for episode in own if episode["error"] is None}
        for cell, own in played.items()
    }
    rows = []
    for cell, seeds in cells.items():
        finished = [episode for episode in played[cell] if episode["error"] is None]
        mean, iqm = mean_and_iqm(list(returns[cell].values()))
        rows.append(
            {
                "env": cell.env,
                "contender": cell.contender,
                "budget": cell.budget,
                "measure": measure,
                "episodes": len(finished),
                "failed": len(played[cell]) - len(finished),
                "missing": len(seeds) - len(played[cell]),
                **_columns("mean", mean),
                **_columns("iqm", iqm),
                **_against(cell, baseline, returns),
                **_costs(finished),
                **_advantages(finished, settings["contenders"][cell.contender][cell.env]),
            }
        )
    return rows


def _columns(name: str, estimate: Estimate) -> Record:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def _against(cell: Cell, baseline: str, returns: dict[Cell, dict[int, float]]) -> Record:
    """The mean difference from the baseline under the same budget, or else under its last."""
    rivals = [other for other in returns if (other.env, other.contender) == (cell.env, baseline)]
    if not rivals or cell in rivals:
        return {"baseline": baseline, "baseline_budget": None, "pairs": 0} | _columns(
            "difference", Estimate(None)
        )
    rival = next((other for other in rivals if other.limits == cell.limits), rivals[-1])
    theirs = returns[rival]
    gaps = [value - theirs[seed] for seed, value in returns[cell].items() if seed in theirs]
    about = {"baseline": baseline, "baseline_budget": rival.budget, "pairs": len(gaps)}
    return about | _columns("difference", mean_and_iqm(gaps)[0])


def _advantages(episodes: list[Record], contender: Record) -> Record:
    """Episodes that do not record whether they saw hidden state leave it unknown."""
    seen = [episode.get("saw_hidden_state") for episode in episodes]
    saw = any(seen) or (None if None in seen or not seen else False)
    foresight = bool(contender.get("foresight"))
    return {"saw_hidden_state": saw, "foresight": foresight, "advantages": advantages(saw, foresight)}


def _costs(episodes: list[Record]) -> Record:
    decisions = sum(episode["length"] for episode in episodes)

    def each(name: str) -> float | None:
        return math.fsum(episode[name] for episode in episodes) / decisions if decisions else None

    return {
        "length": decisions / len(episodes) if episodes else None,
        "simulations_per_decision": each("simulations"),
        "steps_per_decision": each("steps"),
        "seconds_per_decision": each("search_seconds"),
    }
