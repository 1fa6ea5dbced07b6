"""What `auto` chooses where there is an evaluator. docs/guidance.md gives the reasons."""

from functools import lru_cache

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.presets import gumbel, puct
from mctsplan.budget import Budget
from mctsplan.model.adapter import Traits

DEFAULT_BUDGET = Budget(simulations=128, seconds=1.0)

_FEW_SIMULATIONS = 64
_SIMULATIONS_PER_SECOND = 10_000
"""A guess for a small network. It is not measured, so that the choice stays the same from move to move."""
_SMALLEST_ROUNDS = 16
"""With fewer calls of the evaluator, a search can hardly act on its answers."""
_LARGEST_BATCH = 16
_FEW_SAMPLES, _MOST_SAMPLES = 3, 12


@lru_cache(maxsize=64)
def choose_for_evaluator(traits: Traits, budget: Budget) -> Algorithm:
    limits = budget.simulations, budget.steps, budget.seconds and budget.seconds * _SIMULATIONS_PER_SECOND
    simulations = min(limit for limit in limits if limit)
    batch = int(min(max(simulations // _SMALLEST_ROUNDS, 1), _LARGEST_BATCH))
    # One agent's critic is often poor, and gumbel lets the smallest gap between values overrule the priors.
    preset = gumbel if traits.players > 1 and simulations <= _FEW_SIMULATIONS else puct
    if traits.actions.count:
        return preset(batch=batch)
    # Each sample at a node costs depth, and only depth makes up for a critic's errors.
    return preset(batch=batch, samples=min(_FEW_SAMPLES + len(traits.actions.low), _MOST_SAMPLES))
