"""From an algorithm and a problem's traits to the setup of a search, or to a refusal."""

from mctsplan.algorithms.algorithm import Algorithm, require_all
from mctsplan.algorithms.compose import FINAL_MOVES
from mctsplan.algorithms.horizons import depends_on_horizon, longest_rollout, natural_horizon
from mctsplan.algorithms.parts.guided import Guidance
from mctsplan.algorithms.rules import require_traits, title_of, trait_needs
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Traits
from mctsplan.search.children.by_state import Outcomes
from mctsplan.search.data.core import NONE, UNLIMITED
from mctsplan.search.data.search import Settings
from mctsplan.search.rules.extension import OpenNodes
from mctsplan.search.rules.interface import defines
from mctsplan.search.setup import Setup


def require_full_state(traits: Traits, who: object) -> None:
    remedy = f"Plan in it with auto or {'ismcts' if traits.players > 1 else 'pomcp'}."
    require_all(who, trait_needs(traits, "fully_observed"), remedy)


def refuse_mismatch(algorithm: Algorithm, traits: Traits, who: str | None = None) -> None:
    """Raise if the problem lacks a trait that the algorithm needs. Messages call the algorithm `who`."""
    if any(part.needs_full_state for part in algorithm.all_parts):
        require_full_state(traits, who or algorithm)
    for part in algorithm.parts:
        part.require(algorithm, traits, who or algorithm)
    require_traits(algorithm, traits)
    if not traits.actions.bounded and not traits.has_proposal:
        raise ProblemError(
            f"The action space of {traits.name}, {traits.actions.space}, is unbounded, so actions cannot be "
            "drawn from it. Give it finite bounds, or supply a proposal: propose_action=."
        )
    algorithm.children.require(algorithm, traits, who or algorithm)
    if algorithm.selection and algorithm.selection.scores_untried and not algorithm.part(Guidance):
        require_all(title_of(algorithm.selection), trait_needs(traits, "listed_actions"), "Use it in puct.")


def setup_for(
    algorithm: Algorithm,
    traits: Traits,
    steps_left: int | None,
    must_end: bool = False,
    habit: int | None = None,
) -> Setup:
    rollout = algorithm.rollout
    depth = algorithm.depth or natural_horizon(traits, steps_left)
    horizon = min(depth, steps_left or UNLIMITED)
    value_stands_in = traits.has_leaf_value and not traits.has_rollout_policy
    settings = Settings(
        exploration=algorithm.exploration,
        final=FINAL_MOVES.index(algorithm.final or "robust"),
        deterministic=traits.deterministic,
        scores_untried=bool(algorithm.selection and algorithm.selection.scores_untried),
        new_nodes=1,
        tree_depth=UNLIMITED,
        horizon=horizon,
        rollout_steps=longest_rollout(horizon) * (not value_stands_in)
        if rollout.steps is None
        else rollout.steps,
        hold=rollout.hold,
        habit=habit if habit is not None and rollout.habit else NONE,
        must_end=must_end,
        depends_on_horizon=depends_on_horizon(traits, horizon),
    )
    setup = Setup(settings, algorithm.selection, algorithm.backup)
    for part in algorithm.all_parts:
        part.configure(setup, algorithm, traits)
    settings.rollout_steps = min(settings.rollout_steps, settings.horizon)
    settings.rollouts = rollout.count if settings.rollout_steps else 1
    _complete(setup, traits)
    return setup


def _complete(setup: Setup, traits: Traits) -> None:
    """Add what follows from the parts' settings."""
    settings = setup.settings
    settings.stores_states |= settings.outcome_k > 0
    settings.has_priors |= settings.scores_untried
    settings.has_marks |= settings.transpositions
    settings.ends_at_cycles = settings.transpositions and not settings.estimates_probabilities
    # A node's value depends on the steps that remain, and on a cycle it would feed on itself.
    values_nodes = setup.backup is not None and defines(setup.backup, "node_value")
    settings.keys_by_depth = values_nodes and settings.transpositions
    if settings.has_priors and traits.actions.count:
        setup.extensions.insert(0, OpenNodes)
    if settings.has_outcomes:
        setup.extensions.insert(0, Outcomes)
    if not (setup.needs_leaves or settings.has_outcomes or settings.transpositions or settings.expand_after):
        # The search is the same if an edge gets its node only on its second visit, which most never have.
        settings.expand_after, settings.new_nodes = 1, 2
