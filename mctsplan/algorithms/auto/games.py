"""What `auto` chooses in a game, from what its model offers. docs/games.md gives the reasons."""

from functools import lru_cache

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.options import Minimax, Priors, Rave, Rollout, Widening
from mctsplan.algorithms.parts.games import can_be_solved
from mctsplan.algorithms.presets import uct
from mctsplan.model.adapter import Traits

_NO_ROLLOUT = Rollout(steps=0)
EXPECTIMAX = uct(backup="bellman", rollout=_NO_ROLLOUT)
_CROWDED = 40
"""With more actions than this, nodes are too dear to make at the first visit."""


def is_game(traits: Traits) -> bool:
    return traits.players > 1 and traits.actions.count > 0


@lru_cache(maxsize=64)
def choose_for_game(traits: Traits, states_chance: bool) -> Algorithm:
    solver = can_be_solved(traits)
    priors = Priors(visits=10 * traits.has_prior)
    if traits.has_leaf_value and not traits.prefers_rollouts:
        if solver:
            return uct(0.2, solver=True, rollout=_NO_ROLLOUT, minimax=Minimax(implicit=0.4))
        if traits.deterministic:
            return uct(0.2, rollout=_NO_ROLLOUT, priors=priors)
        if traits.has_prior:
            return uct(0.3, rollout=_NO_ROLLOUT, actions=Widening(1, 0.2), transpositions=True)
        return EXPECTIMAX if states_chance else uct(0.3, rollout=_NO_ROLLOUT)

    decisive = traits.has_winning_action
    rollout = Rollout(greedy=1) if traits.has_heuristic else Rollout(decisive=decisive)
    if traits.commutes:
        expand_after = 4 * (traits.actions.count > _CROWDED)
        return uct(0, solver=solver, rave=Rave(), priors=priors, rollout=rollout, expand_after=expand_after)
    minimax = Minimax(selection=2, after=0) if solver and decisive else Minimax()
    return uct(0.45, solver=solver, transpositions=solver, rollout=rollout, minimax=minimax)
