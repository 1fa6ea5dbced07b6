"""The parts that `backup=bellman` and `backup=best` add."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part
from mctsplan.algorithms.horizons import ENDLESS_ROLLOUT, longest_rollout
from mctsplan.algorithms.parts.children import ActionSequences, States
from mctsplan.algorithms.rules import title_of
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.backup.graph import WITHIN_NODE, BellmanGraph
from mctsplan.search.data.core import MAX
from mctsplan.search.rules.interface import defines
from mctsplan.search.sequences.best import BestSequence
from mctsplan.search.sequences.local_hooks import SequenceVariation
from mctsplan.search.setup import Setup

_MOST_NEW_NODES, _MOST_NEW_EDGES = 1_000, 50_000
"""In one simulation."""


@dataclass(frozen=True)
class Bellman(Part):
    """Values from the learned transitions, in place of a backup rule."""

    needs_exact_children = True

    def check(self, algorithm: Algorithm) -> None:
        selection = algorithm.selection
        if algorithm.part(ActionSequences):
            raise SettingError(
                "backup=bellman needs states, and open-loop keeps none. Use uct:backup=bellman."
            )
        if selection and (defines(selection, "update") or selection.scores_untried):
            raise SettingError(
                f"{title_of(selection)} needs sampled returns. Leave out either it or backup=bellman."
            )

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings, graph = setup.settings, setup.settings.graph
        settings.has_outcomes = settings.has_marks = settings.estimates_probabilities = True
        settings.backs_up_partial, settings.timeless = True, settings.transpositions
        settings.has_priors = settings.depends_on_horizon = False  # value iteration counts the steps
        settings.final = settings.final if algorithm.final else MAX
        graph.evaluates = traits.has_leaf_value or traits.has_rollout_policy or bool(algorithm.rollout.steps)
        graph.discount = min(traits.discount, 1 - 1 / (min(settings.horizon, 100 * ENDLESS_ROLLOUT) + 1))
        if not graph.evaluates:  # the graph keeps the whole path, so that no sampled step is wasted
            settings.new_nodes = max(min(_MOST_NEW_NODES, _MOST_NEW_EDGES // traits.actions.count), 1)
        setup.presenter = WITHIN_NODE
        setup.extensions.append(BellmanGraph)


@dataclass(frozen=True)
class LocalSearch(Part):
    """Keeps the best sequence of actions, and spends most simulations on varying it."""

    needs_exact_children = True

    def check(self, algorithm: Algorithm) -> None:
        if (states := algorithm.part(States)) and states.transpositions:
            raise SettingError("backup=best follows sequences, not states. Leave out transpositions=true.")

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        if traits.players == 1 and not (traits.deterministic or algorithm.part(ActionSequences)):
            raise ProblemError(
                f"{algorithm.name}:backup=best needs a deterministic problem; {traits.name} is not. "
                "Use open-loop."
            )

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings = setup.settings
        settings.horizon = settings.rollout_steps = longest_rollout(settings.horizon)
        settings.keeps_sequence, settings.has_priors, settings.depends_on_horizon = True, False, True
        settings.final = settings.final if algorithm.final else MAX
        setup.extensions += [BestSequence, SequenceVariation]
