"""From an algorithm and a problem's traits to the core's settings, or to a refusal."""

import math

from mctsplan.algorithms.enhancements import DEEPEST
from mctsplan.algorithms.for_games import enhancements_for, refuse_unsupported_enhancements
from mctsplan.algorithms.for_guided import GUIDED, guidance_for
from mctsplan.algorithms.for_hidden import refuse_unfit_for_hidden, uncertainty_for
from mctsplan.algorithms.options import BACKUPS, FINAL_MOVES, SELECTIONS, Algorithm, Widening
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Traits
from mctsplan.search.data import (
    BY_ACTION,
    BY_PLAYER,
    BY_STATE,
    NMCS,
    NONE,
    NRPA,
    PLAIN,
    SEQUENCE,
    TREES,
    UNLIMITED,
    Settings,
)
from mctsplan.search.hidden.data import EACH
from mctsplan.search.macros.data import Stride
from mctsplan.search.single.data import DEEPEST_NESTING
from mctsplan.validation import require_number

ENDLESS_ROLLOUT = 1_000
"""Steps after which a rollout is given up where nothing is known to end it."""
_LONGEST_ROLLOUT = 100_000
_NEGLIGIBLE = 1e-4
_NEGLIGIBLE_WHEN_HIDDEN = 0.01
"""Silver and Veness's: the noise of a belief drowns anything smaller."""
_RIPENESS = 8
_DEVIATIONS = 2.0
_ONE_OUTCOME = Widening(1.0, 0.0)
"""It has each node keep its state, so that a guided simulation in Python takes one step, however deep."""


def refuse_mismatch(algorithm: Algorithm, traits: Traits, who: str | None = None) -> None:
    """Raise if the problem lacks a trait that the algorithm needs. Messages call the algorithm `who`."""
    actions, name = traits.actions, traits.name
    refuse_unfit_for_hidden(algorithm, traits, who)
    _refuse_unfit_for_real_time(algorithm, traits)
    if algorithm.final == "sequence":
        require_number("level", algorithm.level or 1, 1, DEEPEST_NESTING)
        needs = {
            f"a single player, and {name} has {traits.players}": traits.players == 1,
            f"a deterministic problem, and {name} has chance": traits.deterministic,
            f"discrete actions that can be listed, and those of {name} are {actions.space}": actions.count,
        }
        for need in (need for need, met in needs.items() if not met):
            raise ProblemError(f"{who or algorithm} needs {need}. Plan in it with Planner and auto.")
    refuse_unsupported_enhancements(algorithm, traits)
    if not actions.bounded and not traits.has_proposal:
        raise ProblemError(
            f"The action space of {name}, {actions.space}, is unbounded, so actions cannot be drawn from it. "
            "Give it finite bounds, or supply a proposal: propose_action=."
        )
    if algorithm.name == "uct" and not actions.count:
        raise ProblemError(
            f"uct needs discrete actions that can be listed, and those of {name} are {actions.space}. "
            "Use auto, dpw or open-loop, which sample continuous actions."
        )
    if algorithm.backup == "best" and traits.players > 1:
        raise ProblemError(
            f"backup=best needs a single player, and {name} has {traits.players}. Leave it out."
        )
    if algorithm.backup == "best" and algorithm.name == "uct" and not traits.deterministic:
        raise ProblemError(f"uct:backup=best needs a deterministic problem; {name} is not. Use open-loop.")


def _refuse_unfit_for_real_time(algorithm: Algorithm, traits: Traits) -> None:
    macros, name = algorithm.macros, traits.name
    option = "macros" if macros else "decay" if algorithm.decay else None
    if option and not traits.actions.count:
        raise ProblemError(
            f"{option} needs actions that can be listed, and those of {name} are {traits.actions.space}. "
            "Leave it out, or use rollout.hold."
        )
    option = option or ("backup=max" if algorithm.backup == "max" else None)
    if option and traits.players > 1:
        raise ProblemError(f"{option} needs a single player, and {name} has {traits.players}. Leave it out.")
    if macros and macros.repeat == 1 and not traits.has_macros:
        raise ProblemError(f"macros needs a continuation, and {name} has none. Give macros.repeat above 1.")


def _stride_for(algorithm: Algorithm, traits: Traits) -> Stride:
    macros = algorithm.macros
    return Stride(
        any=bool(macros or algorithm.decay),
        repeat=macros.repeat if macros else 1,
        continues=bool(macros) and traits.has_macros,
        by_policy=not macros or (macros.repeat == 1 and traits.has_rollout_policy),
        decay=algorithm.decay or 0.0,
    )


def natural_horizon(traits: Traits, steps_left: int | None) -> int:
    """The steps beyond which rewards cannot count: the time limit, or where the discount has eaten them."""
    negligible = _NEGLIGIBLE_WHEN_HIDDEN if traits.hidden else _NEGLIGIBLE
    fading = math.log(negligible) / math.log(traits.discount) if traits.discount < 1 else UNLIMITED
    return min(steps_left or UNLIMITED, math.ceil(fading), traits.lookahead or UNLIMITED)


def _family_of(algorithm: Algorithm) -> int:
    return {"nmcs": NMCS, "nrpa": NRPA}.get(algorithm.name, TREES if algorithm.final == "sequence" else PLAIN)


def settings_for(
    algorithm: Algorithm,
    traits: Traits,
    steps_left: int | None,
    must_end: bool = False,
    habit: int | None = None,
) -> Settings:
    family = _family_of(algorithm)
    bellman, best = algorithm.backup == "bellman", algorithm.backup == "best"
    open_loop = algorithm.name in ("open-loop", "flat")
    guided, outcomes = algorithm.name in GUIDED, None if traits.deterministic else algorithm.outcomes
    if guided and traits.deterministic and not traits.compiled:
        children, outcomes = BY_STATE, _ONE_OUTCOME
    elif open_loop and traits.players > 1 and not traits.deterministic:
        children = BY_PLAYER
    elif open_loop or (
        traits.deterministic and not bellman and (family == PLAIN or not algorithm.transpositions)
    ):
        children = BY_ACTION
    else:
        children = BY_STATE

    horizon = min(algorithm.depth or natural_horizon(traits, steps_left), steps_left or UNLIMITED)
    if must_end or (family != PLAIN and traits.has_improve and horizon == UNLIMITED):
        horizon = _LONGEST_ROLLOUT
    elif best or family != PLAIN:
        horizon = ENDLESS_ROLLOUT if horizon == UNLIMITED else min(horizon, _LONGEST_ROLLOUT)
    rollout_steps = algorithm.rollout.steps
    stands_in = traits.has_leaf_value and not (traits.has_rollout_policy or algorithm.informs_rollouts)
    if rollout_steps is None and (algorithm.minimax.cutoff or (stands_in and not best)):
        rollout_steps = 0
    elif rollout_steps is None:
        rollout_steps = ENDLESS_ROLLOUT if horizon == UNLIMITED else min(horizon, _LONGEST_ROLLOUT)
    estimates = bellman and (
        traits.has_leaf_value or traits.has_rollout_policy or bool(algorithm.rollout.steps)
    )

    actions = algorithm.actions or (None if traits.actions.count or guided else Widening())
    effort = algorithm.effort if traits.has_improve and family != PLAIN else 0.0
    deviations = _DEVIATIONS * (effort > 0) if algorithm.deviations is None else algorithm.deviations
    ripens = algorithm.selection == "sp-mcts" or algorithm.name in ("beam", "nmcts")
    hidden, reach = uncertainty_for(algorithm, traits), algorithm.macros and algorithm.macros.reach
    settings = Settings(
        selection=SELECTIONS.index(algorithm.selection),
        exploration=algorithm.exploration,
        backup=BACKUPS.index(algorithm.backup or ("mean" if traits.has_rollout_policy else "max")),
        final=FINAL_MOVES.index(algorithm.final or ("max" if bellman or best else "robust")),
        children=children,
        transpositions=algorithm.transpositions or hidden.outlook == EACH,
        deterministic=traits.deterministic,
        recheck=open_loop and traits.masked and not traits.deterministic and traits.actions.count > 0,
        action_k=actions.k if actions else 0.0,
        action_alpha=actions.alpha if actions else 0.0,
        outcome_k=outcomes.k if outcomes else 0.0,
        outcome_alpha=outcomes.alpha if outcomes else 0.0,
        # With nothing to evaluate a leaf by, a graph keeps the whole walk: no sampled step is wasted.
        new_nodes=max(min(1_000, 50_000 // traits.actions.count), 1) if bellman and not estimates else 1,
        tree_depth=1 if algorithm.name == "flat" else reach or UNLIMITED,
        horizon=horizon,
        rollout_steps=horizon if best or family != PLAIN else min(rollout_steps, horizon),
        rollouts=algorithm.rollout.count if rollout_steps else 1,
        hold=algorithm.rollout.hold,
        estimates=estimates,
        graph_discount=min(traits.discount, 1 - 1 / (min(horizon, 100 * ENDLESS_ROLLOUT) + 1)),
        ripeness=algorithm.expand_after or (_RIPENESS if ripens and not effort else 0),
        games=enhancements_for(algorithm, traits),
        habit=habit if habit is not None and algorithm.rollout.habit else NONE,
        hidden=hidden,
        macros=_stride_for(algorithm, traits),
        guide=guidance_for(algorithm),
        family=family,
        must_end=must_end,
        effort=effort,
        levels=algorithm.level or int(family == TREES),
        iterations=algorithm.iterations or 0,
        width=0 if guided else algorithm.width or 0,
        rate=algorithm.rate,
        deviations=deviations if algorithm.rate else 0.0,
    )
    if _needs_no_leaves(settings):  # most would never be visited again
        settings.ripeness, settings.new_nodes = 1, 2
    if settings.games.deepening:  # it grows no tree, and reports its line as the best sequence
        settings.tree_depth, settings.final, settings.horizon = 0, SEQUENCE, min(horizon, DEEPEST)
        settings.games.deepening = settings.horizon
    return settings


def _needs_no_leaves(settings: Settings) -> bool:
    """Whether the search is the same if an edge gets its node only on its second visit."""
    units = settings.games, settings.hidden, settings.macros, settings.guide
    is_bare = settings.family == PLAIN and not any(unit.any for unit in units)
    return is_bare and settings.children == BY_ACTION and not (settings.transpositions or settings.ripeness)
