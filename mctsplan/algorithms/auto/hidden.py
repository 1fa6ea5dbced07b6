"""What `auto` chooses where the state is hidden."""

from functools import lru_cache

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.presets import ismcts, pbvi, pomcp, pomcpow
from mctsplan.model.adapter import Traits
from mctsplan.model.probe import MeasuredTraits

_SMALL_TABLE, _PAIRS_PER_STEP = 1_000, 4
"""Beyond both, too many pairs of a state and an action would have no sample."""
_THIN = 20_000
"""With fewer steps, most nodes below the root have only a few visits."""
_SHORT_LIFE = 5

PBVI, _ISMCTS, _ISMCTS_EACH = pbvi(), ismcts(), ismcts(view="each")


def suits_tables(pairs: int, steps: float) -> bool:
    """Whether decisions of about `steps` model steps can fill tables with so many states times actions."""
    return 0 < pairs <= max(_PAIRS_PER_STEP * steps, _SMALL_TABLE)


def choose_for_hidden(traits: Traits, measured: MeasuredTraits, steps: float, horizon: int) -> Algorithm:
    """The tree for a decision of about `steps` model steps, where rewards count up to `horizon`."""
    if traits.players > 1:
        return _ISMCTS_EACH if measured.few_views else _ISMCTS
    weighs = traits.has_likelihood and not measured.few_outcomes
    if traits.has_rollout_policy or traits.has_leaf_value or not traits.actions.count:
        return _tree(weighs, False, None, None)
    if steps >= _THIN:
        return _tree(weighs, True, None, None)
    # Where each step's reward tells how things are going, later ones add more noise than knowledge.
    depth = max(round(0.75 * steps ** (1 / 3)), 2)
    is_cut = measured.shaped and depth < horizon and not traits.lookahead
    # A maximum improves on random play only in the larger nodes, so it favours actions with few observations.
    # That is the lesser evil only if random play is ruinous.
    averages = not measured.has_habit and measured.lifetime > _SHORT_LIFE
    return _tree(weighs, True, depth if is_cut else None, "mean" if averages else None)


@lru_cache(maxsize=256)
def _tree(weighs: bool, halving: bool, depth: int | None, backup: str | None) -> Algorithm:
    return (pomcpow if weighs else pomcp)(halving=halving, depth=depth, backup=backup)
