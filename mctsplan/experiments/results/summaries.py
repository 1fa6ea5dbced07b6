"""From episodes to the rows of a table: estimates, paired differences and costs."""

import math
from collections.abc import Sequence

from mctsplan.experiments.results.estimates import Estimate, mean_and_iqm
from mctsplan.experiments.results.records import Condition, Record, condition_of_record, conditions_of
from mctsplan.result import advantages


def summarise(settings: Record, episodes: Sequence[Record], baseline: str, measure: str) -> list[Record]:
    conditions = conditions_of(settings)
    played: dict[Condition, list[Record]] = {condition: [] for condition in conditions}
    for episode in episodes:
        played[condition_of_record(episode)].append(episode)
    returns = {
        condition: {episode["seed"]: episode[measure] for episode in own if episode["error"] is None}
        for condition, own in played.items()
    }
    rows = []
    for condition, seeds in conditions.items():
        finished = [episode for episode in played[condition] if episode["error"] is None]
        mean, iqm = mean_and_iqm(list(returns[condition].values()))
        rows.append(
            {
                "env": condition.env,
                "contender": condition.contender,
                "budget": condition.budget,
                "measure": measure,
                "episodes": len(finished),
                "failed": len(played[condition]) - len(finished),
                "missing": len(seeds) - len(played[condition]),
                **_columns("mean", mean),
                **_columns("iqm", iqm),
                **_paired_difference(condition, baseline, returns),
                **_costs(finished),
                **_advantages(finished, settings["contenders"][condition.contender][condition.env]),
            }
        )
    return rows


def _columns(name: str, estimate: Estimate) -> Record:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def _paired_difference(
    condition: Condition, baseline: str, returns: dict[Condition, dict[int, float]]
) -> Record:
    """The mean difference from the baseline under the same budget, or else under its last."""
    baselines = [other for other in returns if (other.env, other.contender) == (condition.env, baseline)]
    if not baselines or condition in baselines:
        return {"baseline": baseline, "baseline_budget": None, "pairs": 0} | _columns(
            "difference", Estimate(None)
        )
    reference = next((other for other in baselines if other.limits == condition.limits), baselines[-1])
    baseline_returns = returns[reference]
    differences = [
        value - baseline_returns[seed]
        for seed, value in returns[condition].items()
        if seed in baseline_returns
    ]
    about = {"baseline": baseline, "baseline_budget": reference.budget, "pairs": len(differences)}
    return about | _columns("difference", mean_and_iqm(differences)[0])


def _advantages(episodes: list[Record], contender: Record) -> Record:
    """Episodes that do not record whether they saw hidden state leave it unknown."""
    seen = [episode.get("saw_hidden_state") for episode in episodes]
    saw = any(seen) or (None if None in seen or not seen else False)
    foresight = bool(contender.get("foresight"))
    return {"saw_hidden_state": saw, "foresight": foresight, "advantages": advantages(saw, foresight)}


def _costs(episodes: list[Record]) -> Record:
    decisions = sum(episode["length"] for episode in episodes)

    def per_decision(name: str) -> float | None:
        return math.fsum(episode[name] for episode in episodes) / decisions if decisions else None

    return {
        "length": decisions / len(episodes) if episodes else None,
        "simulations_per_decision": per_decision("simulations"),
        "steps_per_decision": per_decision("steps"),
        "seconds_per_decision": per_decision("search_seconds"),
    }
