"""When `auto` learns values, in a problem for one player with chance."""

from mctsplan.algorithms.parts.learning import learning_needs
from mctsplan.model.adapter import Traits
from mctsplan.model.probe import MeasuredTraits

_SAMPLES = 20
"""Of each action in each state, that a graph needs before it is as good as a fit."""
_SLIGHT_NOISE, _SLIGHT_FOR_EACH = 0.05, 0.07
"""Shares of the variance of random play's returns."""


def is_worth_learning(traits: Traits, measured: MeasuredTraits) -> bool:
    """A leaf value stands in for a fit, and whole rollouts of a policy reach rare rewards sooner."""
    has_better = traits.has_leaf_value or (traits.has_rollout_policy and measured.is_sparse)
    return not (traits.deterministic or traits.replays or has_better) and all(learning_needs(traits).values())


def is_noisy_control(traits: Traits, measured: MeasuredTraits) -> bool:
    """A plan is more precise than a fit where slight noise acts on continuous quantities.

    Where poor play diverges, a fit is also swamped by states that good play never meets.
    """
    is_continuous = not (traits.actions.count and measured.few_outcomes)
    # Each further dimension of a continuous action makes a fit harder.
    slight = _SLIGHT_NOISE if traits.actions.whole.any() else _SLIGHT_FOR_EACH * len(traits.actions.low)
    # Chance that random play never met may be of any size.
    return measured.diverges or (is_continuous and 0 < measured.noise < slight)


def suits_graph(traits: Traits, measured: MeasuredTraits, steps: float) -> bool:
    """A graph is exact in the end, and seeks out rare rewards, but it must learn each state by itself."""
    return measured.is_sparse or measured.stated or _SAMPLES * measured.states * traits.actions.count <= steps
