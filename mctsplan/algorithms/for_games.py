"""From the options for games to the core's settings, or to a refusal."""

import math

from mctsplan.algorithms.enhancements import DEEPEST
from mctsplan.algorithms.options import Algorithm
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Traits
from mctsplan.search.games.data import Enhancements


def can_be_solved(traits: Traits) -> bool:
    """Whether minimax and the solver apply."""
    return not _lacks_for_minimax(traits)


def _lacks_for_minimax(traits: Traits) -> str | None:
    name = traits.name
    needs = {
        f"two players, and {name} has {traits.players}": traits.players == 2,
        f"a game without chance, and {name} has chance": traits.deterministic,
        f"actions that can be listed, and those of {name} are {traits.actions.space}": traits.actions.count,
        f"undiscounted rewards, and {name} has the discount {traits.discount:g}": traits.discount == 1,
        f"a zero-sum game, and {name} declares no stake (the most that a player can win)": traits.stake,
    }
    return next((need for need, met in needs.items() if not met), None)


def refuse_unsupported_enhancements(algorithm: Algorithm, traits: Traits) -> None:
    if algorithm.name == "alpha-beta" and not can_be_solved(traits):
        raise ProblemError(f"alpha-beta needs {_lacks_for_minimax(traits)}. Use auto or uct.")
    if not algorithm.is_enhanced:
        return
    rollout, priors, minimax, name = algorithm.rollout, algorithm.priors, algorithm.minimax, traits.name
    if not traits.actions.count or (algorithm.name in ("open-loop", "flat") and not traits.deterministic):
        raise ProblemError(
            f"{algorithm} needs states and listed actions. Leave out its rollout options, or use uct."
        )
    evaluating = {
        "minimax.greedy": minimax.greedy,
        "minimax.cutoff": minimax.cutoff,
        "minimax.implicit": minimax.implicit,
        "minimax.priors": minimax.priors is not None,
    }
    searching = evaluating | {
        "solver": algorithm.solver,
        "minimax.rollouts": minimax.rollouts,
        "rollout.decisive": rollout.decisive and not traits.has_winning_action,
    }
    has_heuristic = (
        traits.has_heuristic or traits.has_prior or (traits.has_leaf_value and can_be_solved(traits))
    )
    lacking = [
        (searching, _lacks_for_minimax(traits)),
        (evaluating, not traits.has_leaf_value and f"a leaf_value, and {name} has none"),
        (
            {"priors.visits": priors.visits, "priors.bias": priors.bias},
            not traits.has_prior and f"a prior, and {name} has none",
        ),
        (
            {"rollout.greedy": rollout.greedy},
            not has_heuristic and f"a heuristic_action or a prior, and {name} has neither",
        ),
    ]
    for options, need in lacking:
        for option in (option for option, given in options.items() if given and need):
            raise ProblemError(f"{option} needs {need}. Leave it out.")


def enhancements_for(algorithm: Algorithm, traits: Traits) -> Enhancements:
    if algorithm.name == "alpha-beta":
        return Enhancements(any=True, deepening=algorithm.depth or DEEPEST)
    ordered = algorithm.name == "uct" and algorithm.backup == "mean" and algorithm.final != "sequence"
    ordered = ordered and algorithm.actions is not None and traits.has_prior
    if not (algorithm.is_enhanced or ordered):
        return Enhancements()
    rollout, rave, priors, minimax = algorithm.rollout, algorithm.rave, algorithm.priors, algorithm.minimax
    by_leaf_values = bool(rollout.greedy) and not (traits.has_heuristic or traits.has_prior)
    return Enhancements(
        any=True,
        solver=algorithm.solver,
        hinted=algorithm.informs_selection or ordered,
        recording=bool(rave or priors.history or rollout.mast or rollout.replies),
        rave_bias=rave.bias if rave else 0.0,
        rave_reference=rave.reference if rave else 0.0,
        prior_visits=priors.visits,
        bias=priors.bias,
        history=priors.history,
        urgency=math.inf if priors.urgency is None else priors.urgency,
        ordered=ordered,
        decisive=rollout.decisive and traits.has_winning_action,
        greedy=rollout.greedy,
        mast=rollout.mast,
        replies=rollout.replies,
        rollout_depth=max(minimax.rollouts, rollout.decisive and not traits.has_winning_action),
        selection_depth=minimax.selection,
        backup_depth=minimax.backup,
        greedy_depth=max(minimax.greedy, by_leaf_values),
        cutoff_depth=minimax.cutoff,
        prior_depth=minimax.priors or 0,
        prior_weight=0.0 if minimax.priors is None else minimax.weight,
        implicit=minimax.implicit,
        after=minimax.after,
    )
