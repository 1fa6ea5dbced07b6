"""What `auto` chooses for a model with macro-actions. docs/real-time.md gives the reasons."""

from functools import lru_cache

from mctsplan.algorithms.options import Algorithm, Macros, Rollout
from mctsplan.algorithms.presets import open_loop
from mctsplan.model.adapter import Traits

_DECAY = 0.6
_REACH = 0.6
"""The share of the depth within which the tree grows."""


@lru_cache(maxsize=1024)
def choose_for_macros(traits: Traits, depth: int) -> Algorithm:
    reach = None if traits.deterministic else max(round(_REACH * depth), 1)
    return open_loop(0.5, depth=depth, rollout=Rollout(steps=depth), macros=Macros(reach=reach), decay=_DECAY)
